/** tmux's cost for a command grows with the square of its arguments. */
const KEYS_PER_COMMAND = 256;
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16));

/**
 * The commands that type these bytes into a pane.
 * @experimental
 */
export function keyCommands(pane: string, bytes: Uint8Array): string[][] {
  // A person may have left the pane in copy mode, which would take the keys.
  const commands = [["copy-mode", "-q", "-t", pane]];
  for (let at = 0; at < bytes.length; at += KEYS_PER_COMMAND) {
    const keys = Array.from(bytes.subarray(at, at + KEYS_PER_COMMAND), (byte) => HEX[byte] ?? "");
    commands.push(["send-keys", "-t", pane, "-H", ...keys]);
  }
  return commands;
}
