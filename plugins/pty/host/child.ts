import type { Program } from "../protocol.js";

/** A running program, in a pty or on pipes. */
export interface Child {
  readonly pid: number;
  /** Calls `done` once the program's side has taken the bytes, or never will. */
  write(bytes: Buffer, done: () => void): void;
  resize(cols: number, rows: number): void;
  /** While it is not read, the program blocks on its next large write. */
  setReading(isOn: boolean): void;
}

export interface ChildListener {
  /** The buffer is reused once this returns. */
  output(bytes: Buffer): void;
  /** After the last output, even if reading was off. */
  exited(code: number | null, signal: string | null): void;
}

export type Spawn = (program: Program, listener: ChildListener) => Child;

/** As in `agentd/plugin`, which the host does not import, so as to stay small. */
export function errnoOf(error: unknown): unknown {
  return Object(error).code;
}
