import { SIZE } from "../contenders/terminal.js";
import { Random, WORDS } from "./random.js";

const CELL = 20;

/** About `bytes` of frames as a process monitor draws them: on the alternate screen, every row anew. */
export function redraws(bytes: number) {
  const random = new Random();
  const cell = () => {
    const text = `${random.pick(WORDS)} ${random.below(10_000)}`.padEnd(CELL - 1);
    return `\x1b[${random.pick([0, 0, 1, 7])};38;5;${random.below(256)}m${text}\x1b[0m│`;
  };
  const row = (_: unknown, index: number) =>
    `\x1b[${index + 1};1H${Array.from({ length: SIZE.cols / CELL }, cell).join("")}`;
  const frame = () =>
    Buffer.from(`\x1b[?25l${Array.from({ length: SIZE.rows }, row).join("")}\x1b[H\x1b[?25h`);

  const frames = [Buffer.from("\x1b[?1049h")];
  for (let length = 0; length < bytes; length += frames.at(-1).length) frames.push(frame());
  return Buffer.concat(frames);
}
