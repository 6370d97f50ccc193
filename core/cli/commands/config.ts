import { dirname } from "node:path";
import { findConfigFile, namedConfig } from "../../../config/find.js";
import { userConfigFolder } from "../../../config/folders.js";
import { isAgentdError } from "../../api/errors.js";
import type { DaemonRecord } from "../../store/daemon-record.js";
import { configWarnings, nextConfigOf, strayConfigWarning } from "../config-warnings.js";
import { localDaemon } from "../connect.js";
import { note, print, printable, printError, printJson, warn } from "../output.js";

const REASONS = {
  argument: "as you named it",
  variable: "as AGENTD_CONFIG names it",
  daemon: "as the running daemon was started with it",
  user_folder: "as it is in your config folder",
};

type Choice = { file: string; source: keyof typeof REASONS } | { file: null; source: null };

/** Unless one is named, the file that `agentd restart` would apply. Never the current folder's, which may be a stranger's. */
function choose(given: string | undefined, daemon: DaemonRecord | undefined): Choice {
  const { env } = process;
  if (given !== undefined) return { file: namedConfig(given, "the argument"), source: "argument" };
  if (env.AGENTD_CONFIG) return { file: namedConfig(env.AGENTD_CONFIG, "AGENTD_CONFIG"), source: "variable" };
  const file = daemon?.invocation ? nextConfigOf(daemon) : findConfigFile({ env });
  if (file === undefined) return { file: null, source: null };
  const isUsual = dirname(file) === userConfigFolder(env) && !daemon?.invocation?.config;
  return { file, source: isUsual ? "user_folder" : "daemon" };
}

async function warningsFor({ file, source }: Choice, daemon: DaemonRecord | undefined): Promise<string[]> {
  if (source === "argument") return [];
  if (daemon) return configWarnings(daemon);
  const stray = source !== "variable" && (await strayConfigWarning(file ?? undefined, undefined));
  return stray ? [stray] : [];
}

const noFile = (): string =>
  `there is no config file in ${userConfigFolder(process.env)}; \`agentd init\` writes one`;

export async function path({ json }: { json?: boolean }): Promise<number> {
  const choice = choose(undefined, localDaemon());
  if (json) printJson(choice);
  else if (choice.file === null) note(noFile());
  else print(choice.file);
  return choice.file === null ? 1 : 0;
}

export async function check(given: string | undefined, { json }: { json?: boolean }): Promise<number> {
  const daemon = localDaemon();
  let choice: Choice;
  try {
    choice = choose(given, daemon);
  } catch (error) {
    if (!json || !isAgentdError(error)) throw error;
    const mistakes = [{ path: [], message: error.message, hint: error.hint, source: given ?? "the config" }];
    printJson({ ok: false, file: null, source: null, plugins: [], mistakes, warnings: [] });
    return 1;
  }
  const [{ checkConfig }, { configError }] = await Promise.all([
    import("../../../config/check.js"),
    import("../../../config/mistakes.js"),
  ]);
  const { mistakes, plugins } = await checkConfig({
    file: choice.file ?? undefined,
    flags: {},
    env: process.env,
  });
  const ok = mistakes.length === 0;
  // Nobody should be told to apply a config that has mistakes.
  const warnings = ok ? await warningsFor(choice, daemon) : [];
  if (json) {
    printJson({ ok, ...choice, plugins, mistakes, warnings });
    return ok ? 0 : 1;
  }
  print(
    printable(
      choice.file === null
        ? `Checking the defaults, as ${noFile()}.`
        : `Checking ${choice.file}, ${REASONS[choice.source]}.`,
    ),
  );
  if (ok) print(`No mistakes. It loads ${plugins.join(", ")}.`);
  else printError(configError(mistakes));
  for (const warning of warnings) warn(warning);
  return ok ? 0 : 1;
}
