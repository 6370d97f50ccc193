/** `npm run bench`: runs agentd and its peers side by side, and prints a Markdown table. */

import { once } from "node:events";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { coldRounds } from "./frame/measure.js";
import { JITI } from "./frame/project.js";
import { describeMachine, HEAD, lineOf, noteVersion } from "./frame/report.js";
import { runProgram } from "./frame/scope.js";

const CLEAN_UP_MS = 120_000;
const MEASURES = readdirSync(join(import.meta.dirname, "measures")).map((file) => basename(file, ".ts"));

const USAGE = `Usage: npm run bench -- [MEASURE...] [--rounds N] [--quick] [--profile FOLDER]
       npx jiti test/bench/main.ts ...     the same, against the last build

  MEASURE           ${MEASURES.join(", ")}; all by default
  --rounds N        rounds after the warm-up; 7 by default
  --quick           3 rounds of smaller workloads
  --profile FOLDER  saves CPU profiles of the daemon's main thread, which slows it`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string" },
    quick: { type: "boolean", default: false },
    profile: { type: "string" },
    help: { type: "boolean", short: "h" },
  },
});
const { quick } = values;
const rounds = Number(values.rounds ?? (quick ? 3 : 7));
const isUnderstood =
  Number.isInteger(rounds) && rounds > 0 && positionals.every((name) => MEASURES.includes(name));
if (values.help || !isUnderstood) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

await runProgram(async (scope) => {
  console.log(HEAD);
  for (const name of positionals.length > 0 ? positionals : MEASURES) {
    const child = scope.spawn(
      process.execPath,
      [
        JITI,
        join(import.meta.dirname, "frame/measure-process.ts"),
        JSON.stringify({ ...values, name, rounds }),
      ],
      { stdio: ["ignore", "inherit", "inherit", "ipc"] },
      CLEAN_UP_MS,
    );
    child.on("message", ({ rows, versions }) => {
      for (const row of rows) console.log(lineOf(row));
      for (const [peer, version] of versions) noteVersion(peer, version);
    });
    const [status] = await once(child, "close");
    if (scope.isClosed) return;
    if (status === 0) continue;
    console.error(`The measure "${name}" failed.`);
    process.exitCode = 1;
  }
  console.log(`
Each figure is the median of interleaved rounds${quick ? " of the quick form" : ""}, with the lowest and highest in brackets.
Rounds: ${rounds} after a warm-up, or ${coldRounds({ rounds, quick })} where each needs a new daemon. A MB is 1,000,000 bytes.`);
  console.log(describeMachine());
});
