import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { type Detection, detectPlugins } from "../../../config/detect.js";
import { CONFIG_EXTENSIONS, CONFIG_NAME, configsIn } from "../../../config/find.js";
import { userConfigFolder } from "../../../config/folders.js";
import { starterJson, starterScript } from "../../../config/starter.js";
import { AgentdError, messageOf } from "../../api/errors.js";
import { nextConfigOf, wayToUse } from "../config-warnings.js";
import { localDaemon } from "../connect.js";
import { print, printable } from "../output.js";
import { printTable } from "../table.js";

/** A link counts, even one that leads nowhere. */
const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Where the daemon that `agentd run` starts reads its config, and the files that are in the way. */
function placeOfConfig(): { file: string; earlier: string[] } {
  const named = process.env.AGENTD_CONFIG;
  const folder = userConfigFolder(process.env);
  const file = named ? resolve(named) : join(folder, CONFIG_NAME);
  if (!CONFIG_EXTENSIONS.includes(extname(file).toLowerCase())) {
    throw new AgentdError("invalid_config", `AGENTD_CONFIG names ${file}, which cannot be a config file`, {
      hint: "A config file ends in .ts, .js, .mjs or .json.",
    });
  }
  return { file, earlier: [...new Set([file, ...(named ? [] : configsIn(folder))])].filter(isTaken) };
}

function setAside(file: string): string {
  let kept = `${file}.bak`;
  for (let number = 2; isTaken(kept); number++) kept = `${file}.bak${number}`;
  renameSync(file, kept);
  return kept;
}

/** The earlier files are set aside only once the new text is on disk. Gives their new names. */
function install(file: string, text: string, earlier: readonly string[]): string[] {
  const draft = `${file}.new-${process.pid}`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text, { mode: 0o600 });
    const kept = earlier.map(setAside);
    renameSync(draft, file);
    return kept;
  } catch (cause) {
    if (isTaken(draft)) rmSync(draft);
    throw new AgentdError("invalid_config", `cannot write ${file}: ${messageOf(cause)}`, {
      hint: "Set AGENTD_CONFIG to a file that you can write, or use --print.",
      cause,
    });
  }
}

function printDetections(detections: readonly Detection[]): void {
  const rows = detections.map(({ name, isWanted, found, lacking }) => [
    name,
    isWanted ? (["on", "green"] as const) : (["off", "dim"] as const),
    [found.join(", "), ...lacking].filter(Boolean).join("; "),
  ]);
  printTable(["PLUGIN", "STATE", "FOUND"], rows);
}

function printNextSteps(file: string): void {
  const daemon = localDaemon();
  if (daemon?.invocation) {
    const way = nextConfigOf(daemon) === file ? "agentd restart" : wayToUse(file, daemon);
    print(`\nThe running daemon does not have it yet. To apply it, and keep the sessions: ${way}`);
  }
  print(`
Next:
  agentd run                  a shell in a new session; Ctrl-] detaches
  agentd doctor               whether each backend can run
  agentd config check         after you edit the file
  agentd completion --help    Tab completion for your shell`);
}

export async function init({ force, print: isPrinted }: { force?: boolean; print?: boolean }): Promise<void> {
  const detections = await detectPlugins(process.env);
  if (isPrinted) return print(starterScript(detections).trimEnd());

  const { file, earlier } = placeOfConfig();
  if (earlier.length > 0 && !force) {
    throw new AgentdError("invalid_request", `there is a config already: ${earlier.join(", ")}`, {
      hint: "--force replaces it, and keeps it as a .bak file. --print only shows the new one.",
    });
  }
  const starter = extname(file).toLowerCase() === ".json" ? starterJson : starterScript;
  const kept = install(file, starter(detections), earlier);
  printDetections(detections);
  print(`\nWrote ${printable(file)}`);
  for (const path of kept) print(`The old one is now ${printable(path)}`);
  printNextSteps(file);
}
