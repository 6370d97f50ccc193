import fc from "fast-check";
import { expect, test } from "vitest";
import { LOG_CONFIG, readLog } from "../../../plugins/docker/container-log.js";
import { OutputLedger } from "../../../plugins/docker/output-ledger.js";
import { Log } from "../../support/docker/log.js";

test("across any outages, no byte is repeated, and none is lost without a gap", () => {
  const step = fc.constantFrom("word", "word", "line", "toggle");
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: "max" }), fc.boolean(), (steps, isRotated) => {
      const reports: string[] = [];
      const sink = { output: (bytes) => reports.push(String(bytes)), gap: () => reports.push("|") };
      const ledger = new OutputLedger(sink, true, 0, true);
      const log = new Log("local", {});
      const read = () => ({ bytes: Buffer.concat(log.entries), isWhole: !isRotated });
      let [printed, isAttached] = ["", true];
      for (const [at, kind] of steps.entries()) {
        if (kind === "toggle") {
          isAttached = !isAttached;
          if (isAttached) ledger.rejoined(read());
          continue;
        }
        const bytes = Buffer.from(`<${at}>${kind === "line" ? "\n" : ""}`);
        printed += bytes;
        log.write(bytes);
        if (isAttached) ledger.output(bytes);
      }
      log.end();
      ledger.ended(read(), isAttached);
      expect(printed).toMatch(new RegExp(`^${reports.join("").replace(/\|+/g, "[^]*")}$`));
      if (!steps.includes("toggle")) expect(reports).not.toContain("|");
    }),
  );
});

test("a log that has lost its start is never taken for a whole one", async () => {
  const container = { Id: "a", Config: { Tty: true }, HostConfig: { LogConfig: LOG_CONFIG } };
  const log = new Log("local", LOG_CONFIG.Config);
  const read = () => readLog({ bytes: async () => Buffer.concat(log.entries) }, container);
  const lines = Buffer.from(`${"x".repeat(999)}\n`.repeat(4000));
  log.write(Buffer.from("first\n"));
  const verdicts = [];
  while (String(log.entries[0]) === "first\n") {
    log.write(lines);
    verdicts.push((await read()).isWhole);
  }
  expect([verdicts[0], verdicts.at(-1)]).toEqual([true, false]);
});
