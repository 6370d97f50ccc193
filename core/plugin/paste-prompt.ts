import { setTimeout as sleep } from "node:timers/promises";
import type { DriverContext } from "./agent.js";

/** Enter that follows sooner is taken as part of the paste. */
const ENTER_AFTER_MS = 300;

/** Text that a terminal program cannot take for keys: line ends become `\n`, and other control characters go. */
export function typeable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "");
}

/** Puts a prompt into a terminal program's input, and resolves once Enter would submit it. It presses no Enter. */
export async function pastePrompt(
  terminal: Pick<DriverContext, "screen" | "write">,
  text: string,
): Promise<void> {
  const { bracketedPaste } = await terminal.screen();
  await terminal.write(bracketedPaste ? `\x1b[200~${typeable(text)}\x1b[201~` : typeable(text));
  await sleep(ENTER_AFTER_MS);
}
