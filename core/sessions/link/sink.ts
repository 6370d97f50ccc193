import { TRAILING_QUERIES } from "../../api/sequences.js";
import { clampSize } from "../../api/size.js";
import type { Exit, Process, Sink } from "../../plugin/backend.js";
import type { Session } from "../session.js";
import { signalNumbered } from "./signal-names.js";

const LONGEST_QUERIES = 512;

function toBuffer(bytes: Uint8Array): Buffer {
  // A plugin in plain JavaScript may well pass a string.
  return ArrayBuffer.isView(bytes)
    ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : Buffer.from(bytes);
}

/** An exit that is safe to store, whatever a plugin passed. */
function soundExit(exit: Partial<Exit> | undefined): Exit {
  const { code, signal, reason } = exit ?? {};
  return {
    code: typeof code === "number" && Number.isSafeInteger(code) ? code : null,
    signal: signal ? (signalNumbered(signal) ?? String(signal)) : null,
    reason: reason ? String(reason) : undefined,
  };
}

/** Takes one `start` or `recover` call's reports to the session, and ignores them once that is over. */
export class SessionSink {
  #phase: "starting" | "recovering" | "live" | "cut";
  #exit: Exit | undefined;
  /** Why the link is down, while it is. */
  #outage: string | undefined;
  /** While recovering, the latest output: only the queries at its end can still have a program waiting. */
  #latest: Buffer | undefined;

  constructor(
    private readonly session: Session,
    phase: "starting" | "recovering",
    private coreAnswersQueries: boolean,
  ) {
    this.#phase = phase;
  }

  /** What the backend is given. Its functions work unbound, as in `stream.on("data", sink.output)`. */
  readonly sink: Sink = {
    output: (bytes) => this.#unlessOver(() => this.#output(toBuffer(bytes))),
    exited: (exit) =>
      this.#unlessOver(() => {
        this.#exit = soundExit(exit);
        if (this.#phase === "live") this.session.exited(this.#exit);
      }),
    progress: (text) => this.#unlessOver(() => this.session.progress(String(text))),
    disconnected: (reason) => this.#unlessOver(() => this.#setOutage(String(reason))),
    connected: () => this.#unlessOver(() => this.#setOutage(undefined)),
    gap: (screen, lostBytes = 0) =>
      this.#unlessOver(() => {
        this.#replayLatest();
        this.session.gap(screen && toBuffer(screen), Math.max(0, Math.trunc(lostBytes) || 0));
      }),
    resized: ({ cols, rows }) =>
      this.#unlessOver(() => {
        this.#replayLatest();
        if (Number.isInteger(cols) && Number.isInteger(rows)) this.session.resized(clampSize({ cols, rows }));
      }),
    log: (entry) => this.#unlessOver(() => this.session.log(entry)),
  };

  /** The call has resolved, and the session has its process. What had to wait for that happens now. */
  goLive({ answersQueries }: Process): void {
    if (answersQueries !== undefined) this.coreAnswersQueries = !answersQueries;
    const latest = this.#latest;
    this.#latest = undefined;
    this.#phase = "live";
    if (latest) {
      const queries =
        TRAILING_QUERIES.exec(latest.subarray(-LONGEST_QUERIES).toString("latin1"))?.[0].length ?? 0;
      this.session.output(latest.subarray(0, latest.length - queries), false);
      this.session.output(latest.subarray(latest.length - queries), this.coreAnswersQueries);
    }
    if (this.#exit) this.session.exited(this.#exit);
    else this.#setOutage(this.#outage);
  }

  /** Ignores the backend from now on. Gives the exit that it had reported, if any. */
  cut(): Exit | undefined {
    this.#replayLatest();
    this.#phase = "cut";
    return this.#exit;
  }

  #unlessOver(report: () => unknown): void {
    if (this.#phase !== "cut" && !this.#exit) report();
  }

  #setOutage(reason: string | undefined): void {
    this.#outage = reason;
    if (this.#phase !== "live") return;
    if (reason === undefined) this.session.connected();
    else this.session.disconnected(reason);
  }

  #output(bytes: Buffer): void {
    this.#replayLatest();
    if (this.#phase === "recovering") this.#latest = bytes;
    else this.session.output(bytes, this.coreAnswersQueries);
  }

  #replayLatest(): void {
    if (this.#latest) this.session.output(this.#latest, false);
    this.#latest = undefined;
  }
}
