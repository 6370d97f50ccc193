import type { Session } from "../../sessions/session.js";

/** A command as a terminal would show it once it is typed. Its control characters are made harmless. */
export function echoOf(command: string): string {
  const lines = command.replace(/(?<!\n)\n+$/, "").split("\n");
  const shown = lines.map((line) =>
    line.replace(/(?!\t)\p{Cc}/gu, (char) => `^${String.fromCharCode((char.charCodeAt(0) & 0x7f) ^ 0x40)}`),
  );
  return `${shown.join("\r\n> ")}\r\n`;
}

/**
 * A backend that is a terminal itself keeps a screen of its own, from which nothing can be hidden. There, the shell
 * is made to print what tidies up after exec.
 */
export interface Tidying {
  /** Erases the call, and puts the command in its place. */
  call(command: string, entered: string): string;
  /** Erases the hello with its prompt, and has the rest of the install take place on the alternate screen. */
  hello(entered: string): string;
  readonly installed: string;
}

/** For a line that is entered where the session's cursor is now. */
export async function tidyingFor({ answersQueries, terminal, record: { cols } }: Session): Promise<Tidying> {
  if (answersQueries) return { call: () => "", hello: () => "", installed: "" };
  const { column } = await terminal.inputState();
  // Always as long, since the hello has to count its own length.
  const up = (entered: string): string =>
    `\x1b[${String(Math.ceil((column + entered.length) / cols)).padStart(3, "0")}A`;
  return {
    call: (command, entered) => `${up(entered)}\x1b[${column + 1}G\x1b[J${echoOf(command)}`,
    // Erasing from the screen's very first cell would save the screen to the history.
    hello: (entered) => `${up(entered)}\x1b[2K\x1b[2G\x1b[J\x1b[G\x1b[?1049h`,
    installed: "\x1b[?1049l",
  };
}
