import type { Command } from "commander";
import { answerFor } from "../completion/answer.js";
import { SCRIPTS, type Shell } from "../completion/scripts.js";
import { print } from "../output.js";

/** Prints a shell's script. That calls this again at each Tab, with the line up to the cursor. */
export async function completion(
  shell: Shell,
  { line }: { line?: string },
  { parent }: Command,
): Promise<void> {
  print(line === undefined || !parent ? SCRIPTS[shell] : (await answerFor(parent, shell, line)).join("\n"));
}
