import { type Check, expectBytes, expectThat, IDLE, NotApplicable, requireVisible } from "../check.js";

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const SHORT_RUNS = 10;

/** A script that prints the numbers from 1 with no line ends, so that a terminal has nothing to translate. */
const counting = (to: number): string => `awk 'BEGIN { for (i = 1; i <= ${to}; i++) printf "%d,", i }'`;
const counted = (to: number): Buffer =>
  Buffer.from(Array.from({ length: to }, (_, index) => `${index + 1},`).join(""));

export const STREAMS: readonly Check[] = [
  {
    capability: "terminal_streaming",
    name: "delivers a megabyte in order",
    async run(subject) {
      const run = await subject.start(counting(160_000));
      await run.ends();
      expectBytes(run.output, counted(160_000));
    },
  },
  {
    capability: "terminal_streaming",
    name: "delivers every byte value unchanged",
    async run(subject) {
      const octal = [...EVERY_BYTE].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
      const run = await subject.start(`stty raw -echo 2>/dev/null; printf '${octal}'`);
      await run.ends();
      expectBytes(run.output, EVERY_BYTE);
    },
  },
  {
    capability: "terminal_streaming",
    name: "delivers a short-lived program's last bytes before its exit",
    async run(subject) {
      for (let round = 0; round < SHORT_RUNS; round++) {
        const run = await subject.start(counting(4000));
        await run.ends();
        expectBytes(run.output, counted(4000));
      }
    },
  },
  {
    capability: "terminal_streaming",
    name: "delivers output while the program is still running",
    async run(subject) {
      const run = await subject.start(IDLE);
      await run.until("the output of a running program", () => run.output.includes("ready") || undefined);
    },
  },
  {
    capability: "terminal_streaming",
    name: "loses nothing across pause and resume",
    async run(subject) {
      const run = await subject.start(counting(160_000));
      if (!run.process.pause) throw new NotApplicable("its process has no pause()");
      let polls = 0;
      await run.until("the exit", () => {
        if (polls++ % 2 === 0) run.process.pause?.();
        else run.process.resume?.();
        return run.exit;
      });
      expectBytes(run.output, counted(160_000));
    },
  },
  {
    capability: "interactive",
    name: "takes a line of input",
    async run(subject) {
      const run = await subject.start('read -r line; [ "$line" = "héllo 🎉" ] || sleep 120');
      await run.write("héllo 🎉\n");
      await run.until("the program to get its line, and end", () => run.exit);
    },
  },
  {
    capability: "interactive",
    needs: ["terminal_streaming"],
    name: "takes a large paste of every byte value, whole",
    async run(subject) {
      const paste = Buffer.concat(Array.from({ length: 256 }, () => EVERY_BYTE));
      const run = await subject.start(
        `stty raw -echo -iexten 2>/dev/null; printf ready; head -c ${paste.length} | od -An -v -tx1`,
      );
      await run.shows(/ready/);
      await run.write(paste);
      await run.until("the program to get the whole paste, and end", () => run.exit);
      expectBytes(Buffer.from(run.output.toString().replace(/ready|\s/g, ""), "hex"), paste);
    },
  },
  {
    capability: "pipes",
    name: "runs a program with no terminal, echo or line limit",
    async run(subject) {
      const reads = subject.capabilities.interactive;
      const script = `[ -t 0 ] || [ -t 1 ] || echo none; ${reads ? `read -r line; echo "\${#line}";` : ""} echo done`;
      const run = await subject.start(script, { stdio: "pipes" });
      requireVisible(subject, run);
      if (reads) await run.write(`${"x".repeat(10_000)}\n`);
      await run.ends();
      const seen = await run.seen();
      expectThat(
        seen === `none\n${reads ? "10000\n" : ""}done\n`,
        `the program seems to have a terminal: it gave ${JSON.stringify(seen.slice(-80))}`,
      );
    },
  },
];
