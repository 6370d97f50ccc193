import type { Command } from "commander";
import { within } from "../../api/deadline.js";
import { printable } from "../output.js";
import { type Place, placeOf } from "./place.js";
import type { Shell } from "./scripts.js";
import { continuation, readLine } from "./typed-line.js";
import { type Candidate, isTypeable, valuesOf } from "./values.js";

/** A daemon that is stuck must not hold the person's shell. */
const PATIENCE_MS = 2000;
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

/** The lines that a shell's script reads, for the command line up to the cursor. */
export async function answerFor(program: Command, shell: Shell, text: string): Promise<string[]> {
  const line = readLine(text);
  const place = placeOf(program, line.words.slice(1), line.current);
  const own = shellsOwn(place);
  if (own) return [own];

  const lines = [...new Map((await candidatesAt(place)).map(([word, about = ""]) => [word, about]))].flatMap(
    ([word, about]) => {
      // Bash leaves matching and quoting to the script, and cuts words at "=" and ":", so it is told only what to add.
      if (shell === "bash")
        return word.startsWith(place.typed) ? continuation(line, word.slice(place.typed.length)) : [];
      const shown = printable(about.slice(0, LONGEST_ABOUT));
      return shell === "zsh"
        ? `${word.replace(/[\\:]/g, "\\$&")}${shown && `:${shown}`}`
        : `${word}\t${shown}`;
    },
  );
  // The shell would drop an empty last line, which is what a word that is already whole gives.
  return ["words", ...(shell === "bash" ? lines.map((rest) => `+${rest}`) : lines)];
}
