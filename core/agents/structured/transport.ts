import type { Line } from "./line-splitter.js";

/** Carries NDJSON between the core and an agent. It gives each of the agent's lines once, across restarts too. */
export interface Transport {
  /** Takes the backend's output. Gives the new lines, and how much of the output is thereby dealt with. */
  receive(bytes: Buffer): { lines: Line[]; consumed: number };
  /** The backend lost output. Gives how much is thereby dealt with, and whether any line is gone for good. */
  gap(lostBytes: number): { consumed: number; isLoss: boolean };
  /** The backend starts again from the end of what was dealt with. */
  rewind(): void;
  /** The program has ended. Gives what is left. */
  finish(): { lines: Line[]; consumed: number };
  send(line: string): void;
}
