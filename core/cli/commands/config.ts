import { dirname } from "node:path";
import type { ConfigCheck } from "../../../config/check.js";
import { findConfigFile, namedConfig } from "../../../config/find.js";
import { userConfigFolder } from "../../../config/folders.js";
import { isAgentdError } from "../../api/errors.js";
import type { DaemonRecord } from "../../store/daemon-record.js";
import { configWarnings, nextConfigOf, staleConfigWarning, strayConfigWarning } from "../config-warnings.js";
import { localDaemon } from "../connect.js";
import { note, print, printable, printJson, shellWord, warn } from "../output.js";
import { withProgress } from "../progress.js";

const REASONS = {
  argument: "as you named it",
  variable: "as AGENTD_CONFIG names it",
  daemon: "as the running daemon was started with it",
  user_folder: "as it is in your config folder",
};

type Choice = { file: string; source: keyof typeof REASONS } | { file: null; source: null };

type Report = Choice & ConfigCheck & { ok: boolean; warnings: string[] };

/** The named file, else the one that `agentd restart` would apply. The current folder's may be a stranger's. */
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
  if (source === "variable") return daemon ? configWarnings(daemon) : [];
  const wayToCheck = (stray: string): string => `agentd config check ${shellWord(stray)}`;
  const stray = await strayConfigWarning(file ?? undefined, daemon, wayToCheck);
  return [stray, daemon && (await staleConfigWarning(daemon))].filter((warning) => warning !== undefined);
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

async function reportOn(choice: Choice, daemon: DaemonRecord | undefined): Promise<Report> {
  const { checkConfig } = await import("../../../config/check.js");
  const origin = { file: choice.file ?? undefined, flags: {}, env: process.env };
  const { mistakes, plugins } = await withProgress("loading its plugins", () => checkConfig(origin));
  const ok = mistakes.length === 0;
  // Nobody should be told to apply a config that has mistakes.
  return { ok, ...choice, plugins, mistakes, warnings: ok ? await warningsFor(choice, daemon) : [] };
}

/** A file that is missing, or one of several, is a mistake like any other to a program that reads the report. */
async function checkAsJson(given: string | undefined): Promise<Report> {
  const daemon = localDaemon();
  try {
    return await reportOn(choose(given, daemon), daemon);
  } catch (error) {
    if (!isAgentdError(error)) throw error;
    const mistakes = [{ path: [], message: error.message, hint: error.hint, source: given ?? "the config" }];
    return { ok: false, file: null, source: null, plugins: [], mistakes, warnings: [] };
  }
}

export async function check(given: string | undefined, { json }: { json?: boolean }): Promise<number> {
  if (json) {
    const report = await checkAsJson(given);
    printJson(report);
    return report.ok ? 0 : 1;
  }
  const daemon = localDaemon();
  const choice = choose(given, daemon);
  const what =
    choice.file === null ? `the defaults, as ${noFile()}` : `${choice.file}, ${REASONS[choice.source]}`;
  print(`Checking ${printable(what)}.`);
  const { ok, mistakes, plugins, warnings } = await reportOn(choice, daemon);
  if (!ok) throw (await import("../../../config/mistakes.js")).configError(mistakes);
  print(`No mistakes. It loads ${plugins.join(", ")}.`);
  for (const warning of warnings) warn(warning);
  return 0;
}
