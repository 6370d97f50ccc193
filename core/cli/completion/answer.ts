import { basename } from "node:path";
import type { Command } from "commander";
import { within } from "../../api/deadline.js";
import { printable } from "../output.js";
import { type Place, placeOf } from "./place.js";
import type { Shell } from "./scripts.js";
import { continuation, readLine } from "./typed-line.js";
import { type Candidate, isTypeable, valuesOf } from "./values.js";

/** A daemon that is stuck must not hold the person's shell. */
const PATIENCE_MS = 3000;
const LONGEST_ABOUT = 70;

const PATHS = new Map(Object.entries({ file: "files", module: "files", folder: "folders" }));

/** What the shell is to complete by itself here, if anything. */
function shellsOwn(place: Place): string | undefined {
  if (place.kind === "program") return place.typed.includes("/") ? "files" : "programs";
  if (place.kind === "program's argument") return "files";
  return place.kind === "value" ? PATHS.get(place.placeholder) : undefined;
}

async function candidatesAt(place: Place): Promise<Candidate[]> {
  const { command, typed } = place;
  const help = command.createHelp();
  if (place.kind === "subcommand")
    return help.visibleCommands(command).map((inner) => [inner.name(), inner.description()]);
  if (place.kind === "flag")
    return help.visibleOptions(command).map(({ long = "", description }) => [long, description]);
  if (place.kind !== "value") return [];
  if (place.choices) return place.choices.map((choice) => [choice]);
  // In the middle of a line there is no place for an error, so a daemon that refuses gives no candidates.
  const values = valuesOf(place.placeholder, command.name(), typed).catch(() => []);
  return (await within(PATIENCE_MS, values, () => [])).filter(([word]) => isTypeable(word));
}

function described(shell: "zsh" | "fish", word: string, about: string): string {
  const shown = printable(about.slice(0, LONGEST_ABOUT));
  return shell === "fish" ? `${word}\t${shown}` : `${word.replace(/[\\:]/g, "\\$&")}${shown && `:${shown}`}`;
}

/** The lines that a shell's script reads, for the command line up to the cursor. */
export async function answerFor(program: Command, shell: Shell, text: string): Promise<string[]> {
  const line = readLine(text);
  // Variables, or a word such as `command`, may come first.
  const own = line.words.findIndex((word) => !word.includes("=") && basename(word) === program.name());
  const place = placeOf(program, line.words.slice(Math.max(own, 0) + 1), line.current);
  const kind = shellsOwn(place);
  if (kind) return [kind];

  const candidates = [...new Map((await candidatesAt(place)).map(([word, about = ""]) => [word, about]))];
  if (shell !== "bash") return ["words", ...candidates.map(([word, about]) => described(shell, word, about))];
  // Bash leaves matching and quoting to the script, and cuts words at "=" and ":", so it is told only what to add.
  const rests = candidates.flatMap(([word]) =>
    word.startsWith(place.typed) ? word.slice(place.typed.length) : [],
  );
  // The "+" keeps the line of a word that is already whole from being empty, and dropped.
  return ["words", ...rests.map((rest) => `+${continuation(line, rest)}`)];
}
