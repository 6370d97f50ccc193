import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { AgentdError, errnoOf, messageOf } from "../api/errors.js";
import { decodeText } from "./text-file.js";

const COMMAND_MS = 30_000;
const LONGEST_SECRET = 1024 * 1024;

/** Where a secret is kept: in one of the daemon's variables, in a file, or with a command that prints it. */
export const secretSchema = z.union(
  [
    z.strictObject({ variable: z.string().min(1) }),
    z.strictObject({ file: z.string().min(1) }),
    z.strictObject({ command: z.array(z.string()).min(1) }),
  ],
  { error: 'expected { variable: "NAME" }, { file: "path" } or { command: ["program", "argument"] }' },
);

/** A reference to a secret. */
export type Secret = z.output<typeof secretSchema>;

/** An absolute path for one in the config, which may start with `~/`. */
export function configuredPath(path: string, folder: string): string {
  return resolve(
    folder,
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

function run(
  [program = "", ...args]: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { AGENTD_TOKEN: _owners, ...inherited } = env;
  const options = {
    cwd,
    env: inherited,
    timeout: COMMAND_MS,
    killSignal: "SIGKILL",
    maxBuffer: LONGEST_SECRET,
  } as const;
  return new Promise((printed, failed) => {
    // Neither its arguments nor what it printed go into the error, as any of them may be the secret.
    execFile(program, args, options, (error, output) => {
      if (!error) printed(output);
      else if (error.killed) failed(new Error(`it gave no answer within ${COMMAND_MS / 1000} s`));
      else
        failed(
          new Error(
            errnoOf(error) === "ENOENT" ? "it was not found" : `it ended with ${error.signal ?? error.code}`,
          ),
        );
    }).stdin?.end();
  });
}

/**
 * A secret's value now, without a closing line end. An error names the source, and never the value.
 * Relative paths and commands start from `folder`.
 */
export async function readSecret(
  secret: Secret,
  folder: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  const [source, hint, read] =
    "variable" in secret
      ? [
          `the daemon's variable ${secret.variable}`,
          "Set it, and run `agentd restart`.",
          async () => env[secret.variable] ?? "",
        ]
      : "file" in secret
        ? [
            `the file ${secret.file}`,
            "Check that the daemon can read it.",
            async () => decodeText(await readFile(configuredPath(secret.file, folder))),
          ]
        : [
            `the command ${secret.command[0]}`,
            "Run it yourself, to see why.",
            () => run(secret.command, folder, env),
          ];
  try {
    const value = (await read()).replace(/(\r?\n)+$/, "");
    if (value.trim() === "") throw new Error("it is empty");
    if (value.includes("\0")) throw new Error("it has a NUL character");
    return value;
  } catch (cause) {
    throw new AgentdError(
      "secret_unavailable",
      `${source} gave no secret: ${errnoOf(cause) ?? messageOf(cause)}`,
      { hint },
    );
  }
}
