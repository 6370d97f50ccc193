import { Random, WORDS } from "./random.js";

const LEVELS = ["32mINFO ", "32mINFO ", "32mINFO ", "34mDEBUG", "33mWARN ", "1;31mERROR"];

/** Lines as a build or a server prints them: all different, some not ASCII, and a few that wrap at 120 columns. */
export function logLines(count: number) {
  const random = new Random();
  const word = () => random.pick(WORDS);
  const words = (length: number) => Array.from({ length }, word).join(" ");
  let time = Date.UTC(2025, 0, 1);
  return Array.from({ length: count }, () => {
    time += random.below(900);
    const kind = random.below(20);
    if (kind === 0) return `  \x1b[32m✓\x1b[0m ${words(6)} \x1b[2m(${random.below(900)} ms)\x1b[0m\n`;
    if (kind === 1) return `    at ${word()} (src/${word()}/${word()}.ts:${random.below(400)})\n`;
    return [
      `\x1b[2m${new Date(time).toISOString()}\x1b[0m`,
      `\x1b[${random.pick(LEVELS)}\x1b[0m`,
      `\x1b[38;5;${33 + random.below(12)}m${word()}\x1b[0m`,
      words(kind === 2 ? 16 : 3 + random.below(6)),
      `\x1b[36mid\x1b[0m=${random.below(2 ** 32).toString(16)}\n`,
    ].join(" ");
  }).join("");
}

/** About `bytes` of log, in whole lines. */
export function colouredLog(bytes: number) {
  const block = Buffer.from(logLines(20_000));
  const log = Buffer.alloc(bytes, block);
  return log.subarray(0, log.lastIndexOf("\n") + 1);
}
