/**
 * One command as a line for tmux's parser. Every byte that could mean something to it is written in octal,
 * so `;`, `$`, `~`, quotes and newlines arrive as they are. Formats (`#{…}`) are still expanded by the
 * commands that take them.
 */
export function commandLine(command: readonly string[]): string {
  return command.map((argument) => (/^[\w-]+$/.test(argument) ? argument : quoted(argument))).join(" ");
}

function quoted(text: string): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${Buffer.from(text)
    .toString("latin1")
    .replace(/[^\w ./:=,+-]/g, octal)}"`;
}
