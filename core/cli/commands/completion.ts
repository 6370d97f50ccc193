import { answerFor } from "../completion/answer.js";
import { SCRIPTS, type Shell } from "../completion/scripts.js";
import { print } from "../output.js";
import { buildProgram } from "../program.js";

/** Prints a shell's script. That calls this again at each Tab, with the line up to the cursor. */
export async function completion(shell: Shell, { line }: { line?: string }): Promise<void> {
  print(line === undefined ? SCRIPTS[shell] : (await answerFor(buildProgram(), shell, line)).join("\n"));
}
