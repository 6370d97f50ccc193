import { spawn, spawnSync } from "node:child_process";
import { writeSync } from "node:fs";
import { errnoOf } from "../../api/errors.js";
import { clampSize, type Size } from "../../api/size.js";

const POP_KEYBOARD_FLAGS = "\x1b[<16u";

/** Undoes whatever a program may have turned on, and leaves the cursor where it is. */
export const RESET_MODES: string = [
  "\x18", // a half-sent sequence
  "\x1b[?2026l", // synchronised output
  // Entering the alternate screen first makes leaving it harmless on a terminal that was not there.
  `${POP_KEYBOARD_FLAGS}\x1b[?1049h\x1b[?1049l${POP_KEYBOARD_FLAGS}\x1b[>4m`,
  ...[1, 5, 9, 45, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004, 2031].map(
    (mode) => `\x1b[?${mode}l`,
  ),
  "\x1b7\x1b[r\x1b8", // the scroll region
  "\x1b[?7h\x1b[?25h\x1b[0 q\x1b[4l\x1b[20l\x1b>\x1b(B\x0f\x1b[0m\x1b]8;;\x1b\\",
].join("");

const SAVE_TITLE = "\x1b[22;0t";
const RESTORE = `${RESET_MODES}\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07\x1b[23;0t`;

/**
 * Restores the terminal if this process is killed outright, which it sees as the end of descriptor 3.
 * It leaves the line settings alone if the shell has already put its own back.
 */
const WATCHDOG =
  'trap "" HUP INT TERM TTOU; read -r _ <&3 && exit; printf %s "$1"; [ "$(stty -g)" != "$3" ] || stty "$2"';

function stty(...args: string[]): string {
  return (
    spawnSync("stty", args, { stdio: ["inherit", "pipe", "ignore"], encoding: "utf8" }).stdout?.trim() ?? ""
  );
}

/** This terminal's size, if it has one. */
export function terminalSize(): Size | undefined {
  const { columns: cols, rows } = process.stdout;
  return cols > 0 && rows > 0 ? clampSize({ cols, rows }) : undefined;
}

/** Hands the user's terminal to a session, and gives the function that takes it back. That also runs on any exit. */
export function enterRawMode(): () => void {
  const cooked = stty("-g");
  process.stdin.setRawMode(true);
  // Node.js's raw mode still turns "\n" into "\r\n", which misplaces what full-screen programs draw.
  stty("-opost");
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "sh", RESTORE, cooked, stty("-g")], {
    stdio: ["inherit", "inherit", "ignore", "pipe"],
    detached: true,
  });
  const leash = watchdog.stdio[3];
  leash?.on("error", () => leash.destroy());
  process.stdout.write(SAVE_TITLE);

  function restore(): void {
    process.off("exit", restore);
    if (leash && "write" in leash) leash.write("\n");
    try {
      writeSync(1, RESTORE);
      process.stdin.setRawMode(false);
    } catch (error) {
      // After a hang-up there is no terminal left to restore.
      if (errnoOf(error) !== "EIO") throw error;
    }
  }
  process.prependListener("exit", restore);
  return restore;
}
