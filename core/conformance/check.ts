import type { Capability } from "../api/capabilities.js";
import type { Run } from "./run.js";
import type { Subject } from "./subject.js";

/** One behaviour that a backend must show. */
export interface Check {
  /** The promise that it tests. Left out, every backend must pass it. */
  readonly capability?: Capability;
  /** Other capabilities that it cannot be run without. */
  readonly needs?: readonly Capability[];
  readonly name: string;
  run(subject: Subject): Promise<void>;
}

/** Thrown by a check that does not apply, as to a process without an optional member. */
export class NotApplicable extends Error {}

/** Prints `ready`, and then runs until it is stopped. */
export const IDLE = "echo ready; while :; do sleep 1; done";

/** For a check that reads what the program prints, by the stream or by `readScreen`. */
export function requireVisible(subject: Subject, run: Run): void {
  if (!subject.capabilities.terminal_streaming && !run.process.readScreen) {
    throw new NotApplicable("the backend shows nothing of a program's output");
  }
}

export function expectThat(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

export function expectBytes(actual: Buffer, expected: Buffer): void {
  if (actual.equals(expected)) return;
  const at = expected.findIndex((byte, index) => actual[index] !== byte);
  throw new Error(
    `expected ${expected.length} bytes and got ${actual.length}; they first differ at ${at < 0 ? expected.length : at}`,
  );
}
