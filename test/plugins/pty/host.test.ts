import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Backlog, BLOCK } from "../../../plugins/pty/host/backlog.js";
import { scratch } from "../../support/scratch.js";

describe("the backlog", () => {
  const MIB = 1024 * 1024;
  const source = Buffer.from(Uint32Array.from({ length: 3 * MIB }, (_, index) => index).buffer);

  function held(backlog: Backlog) {
    const pieces = [];
    for (let at = backlog.start; at < backlog.end; at += pieces.at(-1).length) pieces.push(backlog.read(at));
    return Buffer.concat(pieces);
  }

  test("holds the newest bytes up to its bound, through any appends and acks", () => {
    const folder = scratch();
    const step = fc.record({
      append: fc.nat(MIB),
      ack: fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { freq: 2 }),
    });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 12, size: "max" }), (steps) => {
        const backlog = new Backlog(folder, MIB);
        let acked = 0;
        for (const { append, ack } of steps) {
          backlog.append(source.subarray(backlog.end, backlog.end + append));
          if (ack !== null) acked = Math.max(acked, Math.floor(backlog.end * ack));
          backlog.drop(acked);
          expect(held(backlog).equals(source.subarray(backlog.start, backlog.end))).toBe(true);
          expect(backlog.start).toBeLessThanOrEqual(Math.max(acked, backlog.end - 3 * MIB + BLOCK));
          expect(backlog.end - backlog.start).toBeLessThanOrEqual(3 * MIB);
        }
        backlog.drop(backlog.end);
      }),
      { numRuns: 40 },
    );
  });

  test("goes on from memory when the disk takes nothing", () => {
    const backlog = new Backlog("/no/such/folder", 64 * MIB);
    backlog.append(source.subarray(0, 5 * MIB));
    expect(held(backlog).equals(source.subarray(3 * MIB, 5 * MIB))).toBe(true);
  });
});
