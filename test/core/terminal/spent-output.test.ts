import { GCProfiler } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { SpentOutput } from "../../../core/terminal/spent-output.js";

const MEBIBYTE = 1024 * 1024;

/** How many minor collections there are while output is counted in so many chunks of this size. */
function minorCollections(chunks: number, bytes: number) {
  const [spent, profiler] = [new SpentOutput(), new GCProfiler()];
  profiler.start();
  for (let chunk = 0; chunk < chunks; chunk++) spent.add(bytes);
  return profiler.stop().statistics.filter(({ gcType }) => /Scavenge|Minor/.test(gcType)).length;
}

// V8 may add a collection of its own at any time, so the counts are bounds.
test("a flood gets a minor collection for every few megabytes, and not for every chunk", () => {
  const collections = minorCollections(16 * 40, MEBIBYTE / 16);
  expect(collections).toBeGreaterThanOrEqual(10);
  expect(collections).toBeLessThan(20);
});

test("finding the collector does not hand it to the daemon's other contexts", () => {
  minorCollections(1, 8 * MEBIBYTE);
  expect(runInNewContext("typeof gc")).toBe("undefined");
});
