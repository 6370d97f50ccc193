import type { Actor } from "../access/principal.js";

/** Stands between a session's program and its callers, as exec does to talk to a shell unseen. */
export interface Tap {
  /** Takes the program's output, and passes on what is to be seen through the session's `show`. */
  output(bytes: Buffer): void;
  /** The output breaks off here, by a gap or by the program's exit. */
  broken(by: "gap" | "exit"): void;
  /** Takes a gap in place of `broken`, for a tap that alone decides what the screen shows. */
  bridge?(lostBytes: number): void;
  /** The backend is about to report its output again, from the end of what has been shown. */
  rewind?(): void;
  /** Takes a caller's input, and calls `deliver` once the program may have it. A refusal is thrown at once. */
  input(bytes: Uint8Array, by: Actor, deliver: () => Promise<void>): Promise<void>;
}
