import { expect, test } from "vitest";
import { Terminal } from "./contenders/terminal.js";
import { interleave } from "./frame/measure.js";
import { lineOf } from "./frame/report.js";
import { Scope } from "./frame/scope.js";
import { judge } from "./soak/flatness.js";

test("a row gives medians, spread and ratios, and judges only against peers that ran", () => {
  const line = lineOf({
    name: "speed",
    unit: "MB/s",
    samples: { agentd: [9, 30, 8], ttyd: [10], "node-pty": [8, 10] },
    targets: [
      { is: "at least", bound: 0.9, times: "ttyd" },
      { is: "above", bound: 1, times: "node-pty" },
      { is: "above", bound: 1, times: "wetty" },
      { is: "at most", bound: 9 },
    ],
  });
  const [, own, , , results] = line.slice(2, -2).split(" | ");
  expect(own).toBe("9 MB/s (8–30)");
  expect(results.split("<br>")).toEqual(["0.9×, met", "1×, **missed**", "not judged: no wetty", "met"]);
});

test.each([
  { agentd: [300], few: [-40] },
  { agentd: [-40], few: [300] },
])("a negative figure meets no target: %j", (samples) => {
  const targets = [{ is: "at most", bound: 1.5, times: "few" } as const];
  expect(lineOf({ name: "growth", unit: "kB", samples, targets })).toContain("not judged");
});

test("contenders take turns to go first, and the warm-up is not counted", async () => {
  let turn = 0;
  const trial = async () => ++turn;
  const samples = await interleave({ scope: new Scope(), rounds: 2, quick: true }, { a: trial, b: trial });
  expect(samples).toEqual({ a: [3, 6], b: [4, 5] });
});

test.each(["abXd", "abd", "abcde"])("the output %s does not pass for abcd", async (output) => {
  const terminal = new Terminal(() => undefined);
  const reading = terminal.readExactly(Buffer.from("abcd"));
  for (const piece of [output.slice(0, 2), output.slice(2)]) terminal.receive(Buffer.from(piece));
  await expect(reading).rejects.toThrow("offset 2");
});

test.each([
  { shape: "a warm-up", samples: [10, 20, 30, 30, 30, 30], isFlat: true },
  { shape: "a passing peak", samples: [30, 30, 30, 30, 30, 90], isFlat: true },
  { shape: "a steady leak", samples: [30, 31, 32, 33, 34, 35], isFlat: false },
  { shape: "a leak under peaks", samples: [90, 31, 90, 33, 90, 35], isFlat: false },
])("the soak tells $shape for what it is", ({ samples, isFlat }) => {
  expect(judge(samples, 1).isFlat).toBe(isFlat);
});
