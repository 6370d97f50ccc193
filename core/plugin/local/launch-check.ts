import { constants } from "node:fs";
import { access, open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { AgentdError, errnoOf } from "../../api/errors.js";
import type { Launch } from "../backend.js";

/** Linux refuses a longer argument or variable. It holds on macOS too, so that a request means the same on both. */
const LONGEST_STRING = 128 * 1024 - 1;

type Verdict = "usable" | "missing" | "wrong kind" | "denied";

async function examine(path: string, kind: "isFile" | "isDirectory"): Promise<Verdict> {
  try {
    if (!(await stat(path))[kind]()) return "wrong kind";
    await access(path, constants.X_OK);
    return "usable";
  } catch (error) {
    return errnoOf(error) === "EACCES" ? "denied" : "missing";
  }
}

/**
 * Throws a 400 that names the folder or program, if the launch cannot work on this machine.
 * After a fork, these faults would only show as exit code 1. Returns the folder to start in.
 */
export async function checkLocalLaunch(launch: Pick<Launch, "command" | "cwd" | "env">): Promise<string> {
  const { command, env, cwd = process.cwd() } = launch;
  const folder = await examine(cwd, "isDirectory");
  if (folder !== "usable") {
    const fault = { missing: "does not exist", "wrong kind": "is not a folder", denied: "cannot be entered" }[
      folder
    ];
    throw new AgentdError("folder_not_found", `folder "${cwd}" ${fault}`, {
      hint: "Create it, or give another as cwd (--cwd).",
    });
  }
  checkLengths(command, env);
  await checkProgram(command[0] ?? "", cwd, env.PATH ?? "/usr/bin:/bin");
  return cwd;
}

async function checkProgram(program: string, cwd: string, path: string): Promise<void> {
  const isPath = program.includes("/");
  const verdicts = new Set<Verdict>();
  for (const folder of isPath ? [""] : path.split(":")) {
    const file = resolve(cwd, folder, program);
    const verdict = await examine(file, "isFile");
    if (verdict === "usable") return checkInterpreter(program, file, cwd);
    verdicts.add(verdict);
  }
  const refuse = (fault: string, hint: string): never => {
    throw new AgentdError("program_not_found", `program "${program}" ${fault}`, { hint });
  };
  if (isPath && verdicts.has("denied"))
    refuse("is not executable", "Run chmod +x on it, or name its interpreter.");
  if (isPath && verdicts.has("wrong kind"))
    refuse("is not a file", "To start in a folder, give it as cwd (--cwd).");
  refuse(
    isPath ? "does not exist" : "was not found on the session's PATH",
    /\s/.test(program)
      ? `A command is an argument list. For a shell line, use: sh -c ${JSON.stringify(program)}`
      : "Install it, or give its full path.",
  );
}

/** As much as Linux reads to find a script's interpreter. */
async function headOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256));
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

async function checkInterpreter(program: string, file: string, cwd: string): Promise<void> {
  // A program may be runnable and yet not readable; it is then no script.
  const [head] = await Promise.allSettled([headOf(file)]);
  const [, interpreter] = (head.status === "fulfilled" && /^#![ \t]*([^ \t\n]+)/.exec(head.value)) || [];
  if (!interpreter || (await examine(resolve(cwd, interpreter), "isFile")) === "usable") return;
  throw new AgentdError(
    "program_not_found",
    `program "${program}" needs the interpreter ${JSON.stringify(interpreter)}, which cannot be run`,
    {
      hint: interpreter.endsWith("\r")
        ? "The script has Windows line ends; save it with LF."
        : "Install it, or change the script's first line.",
    },
  );
}

function checkLengths(command: readonly string[], env: Launch["env"]): void {
  const strings = [
    ...command.map((argument, index) => [`argument ${index}`, argument] as const),
    ...Object.entries(env).map(([name, value]) => [`variable ${name}`, `${name}=${value}`] as const),
  ];
  const [tooLong] = strings.find(([, value]) => Buffer.byteLength(value) > LONGEST_STRING) ?? [];
  if (tooLong === undefined) return;
  throw new AgentdError("invalid_request", `${tooLong} is longer than the limit of 128 KiB`, {
    hint: "Put the text in a file, or send it as input.",
  });
}
