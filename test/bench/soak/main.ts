/** `npm run soak`: works a daemon hard in cycles, samples it at rest after each, and fails unless it stays flat. */

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startIdleDaemon } from "../contenders/daemon.js";
import { available } from "../frame/measure.js";
import { required } from "../frame/missing.js";
import { childrenOf, descriptors, residentMegabytes } from "../frame/process-usage.js";
import { describeMachine, figure, tableHead, tableLine } from "../frame/report.js";
import { runProgram, type Scope } from "../frame/scope.js";
import { type Activities, preparePhases } from "./activities.js";
import { FEWEST_SAMPLES, judge, RULE } from "./flatness.js";
import { probeHeaps } from "./heap.js";

/** The only setting that is not the default, so that a stall fits into a cycle. */
const CONFIG = { limits: { viewerStallMs: 3000 } };
const CYCLES = 20;
/** By then the client has closed its idle connections, whose number varies. */
const REST_MS = 6000;
/** How long past its time a soak may run before it counts as hung. */
const OVERTIME_MS = 180_000;

const { values } = parseArgs({ options: { minutes: { type: "string", default: "10" } } });
const durationMs = Number(values.minutes) * 60_000;
if (!(durationMs >= 60_000 && durationMs <= 24 * 3_600_000)) {
  console.error("Usage: npm run soak -- [--minutes N]    from 1 to 1440; 10 by default");
  process.exit(2);
}

const counts = new Map<string, number>();

/** Repeats each activity for `ms`, and lets its last go finish. */
async function work(scope: Scope, activities: Activities, ms: number) {
  const until = performance.now() + ms;
  await Promise.all(
    Object.entries(activities).map(async ([name, activity]) => {
      while (performance.now() < until) {
        await scope.within(activity).catch((cause) => Promise.reject(new Error(`${name} failed`, { cause })));
        counts.set(name, (counts.get(name) ?? 0) + 1);
      }
    }),
  );
}

await runProgram(async (scope) => {
  setTimeout(() => {
    throw new Error("the soak hangs");
  }, durationMs + OVERTIME_MS);
  const { nodeArguments, heapMegabytes } = probeHeaps(scope);
  const { daemon, pids } = await startIdleDaemon(scope, { nodeArguments, config: CONFIG });
  const backends = await available(scope, { pty: async () => true, tmux: async () => required("tmux") });
  const phases = await preparePhases(scope, daemon, Object.keys(backends));
  const gauges = Object.entries({ daemon: pids[0], host: pids[1] })
    .flatMap(([name, pid]) => [
      { name: `${name}: live heap, MB`, allowance: 1, read: () => heapMegabytes(pid) },
      { name: `${name}: resident, MB`, allowance: 20, read: () => residentMegabytes(pid) },
      { name: `${name}: descriptors`, allowance: 0, read: () => descriptors(pid) },
      { name: `${name}: children`, allowance: 0, read: () => childrenOf(pid).length },
    ])
    .map((gauge) => ({ ...gauge, samples: [] as number[] }));

  console.log(tableHead(["seconds", ...gauges.map(({ name }) => name)]));
  const began = performance.now();
  for (let cycle = 0; cycle < FEWEST_SAMPLES || performance.now() - began < durationMs; cycle++) {
    for (const phase of phases) await work(scope, phase, durationMs / CYCLES / phases.length);
    await sleep(REST_MS);
    for (const { read, samples } of gauges) samples.push(await read());
    const seconds = Math.round((performance.now() - began) / 1000);
    console.log(tableLine([seconds, ...gauges.map(({ samples }) => samples.at(-1))].map(figure)));
  }

  console.log(`\n${RULE}\n\n${tableHead(["at rest", "middle third", "last third", "allowance", "result"])}`);
  for (const { name, samples, allowance } of gauges) {
    const { middle, last, isFlat } = judge(samples, allowance);
    console.log(tableLine([name, ...[middle, last, allowance].map(figure), isFlat ? "flat" : "**grows**"]));
    if (!isFlat) process.exitCode = 1;
  }
  const done = [...counts].map(([name, count]) => `${name} ${count.toLocaleString("en")}`);
  console.log(`\nDone: ${done.join(", ")}.\n${describeMachine()}`);
});
