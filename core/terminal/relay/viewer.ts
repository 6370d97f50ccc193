import { AgentdError, isAgentdError, messageOf } from "../../api/errors.js";
import type { ServerFrame } from "../../api/frames.js";
import type { Snapshot } from "../emulator/emulator.js";
import { AckWindow, WIDEST_WINDOW } from "./ack-window.js";
import { CatchUp } from "./catch-up.js";
import { type SnapshotSlot, ViewerQueue } from "./viewer-queue.js";

/** Several frames are in flight, so that a viewer has the next to draw while its ack is on the way. */
const FRAMES_IN_WINDOW = 4;
/** A viewer this far behind skips ahead to a snapshot. */
const MOST_QUEUED = 4 * 1024 * 1024;
/** As does one this far behind, just after an interrupt: a snapshot of the screen is less to draw. */
const MOST_QUEUED_IN_HURRY = 16 * 1024;
/** A lossless viewer this far behind holds the program back. */
const HOLD_BACK_AT = 1024 * 1024;
/** Reached by a lossless viewer only where the program cannot be held back. */
const MOST_QUEUED_LOSSLESS = 64 * 1024 * 1024;

/** A viewer's connection. */
export interface ViewerSocket {
  /** Calls `sent` once the data has left the daemon. */
  send(data: string | Uint8Array, sent?: () => void): void;
  close(code: number): void;
}

export interface ViewerOptions {
  readonly lossless: boolean;
  /** It reports what it has drawn, and is paced by that. */
  readonly acks: boolean;
  /** How long a lossless viewer may hold the program back without reading anything. */
  readonly stallMs: number;
  /** The screen after all output so far, and before any that follows the call. */
  snapshot(withHistory: boolean): Promise<Snapshot>;
  pressure(isBehind: boolean): void;
}

/**
 * Sends one viewer a snapshot and then the live bytes, at the pace at which it takes them.
 * One that reports its drawing and may lose output is kept prompt: it has little in flight, skips ahead when
 * its person interrupts, and gets only the screen until it has caught up.
 */
export class Viewer {
  readonly #queue = new ViewerQueue();
  readonly #isPrompt: boolean;
  readonly #window: AckWindow;
  /** While `behind`, output is dropped until there is room for a snapshot. A new viewer starts that way. */
  #phase: "live" | "behind" | "closed" = "behind";
  #unsent = 0;
  #isDeaf = false;
  #snapshotsInMaking = 0;
  #stall: NodeJS.Timeout | undefined;
  #catchUp: CatchUp | undefined;

  constructor(
    private readonly socket: ViewerSocket,
    private readonly options: ViewerOptions,
  ) {
    this.#isPrompt = options.acks && !options.lossless;
    this.#window = new AckWindow(this.#isPrompt);
    this.#pump();
  }

  /** Call this after the screen has been given the same change. */
  push(item: Uint8Array | ServerFrame): void {
    if (this.#phase === "closed") return;
    this.#queue.push(item);
    const { weight } = this.#queue;
    if (this.#phase === "behind") this.#skipAhead();
    else if (weight > MOST_QUEUED && !this.options.lossless) this.#fallBehind();
    else if (weight > MOST_QUEUED_IN_HURRY && this.#catchUp?.isHurried) this.#skipAhead();
    else if (weight > MOST_QUEUED_LOSSLESS) this.#failStalled();
    else this.#pump();
  }

  /** Sends a fresh snapshot. A lossless viewer gets it in its turn, and misses nothing. */
  refresh(): void {
    if (this.#phase !== "live") return;
    if (this.options.lossless) this.#queue.push(this.#reserveSnapshot());
    else this.#skipAhead();
  }

  /** As `refresh`, for the viewer's own request, which may not pile up work. */
  requestRefresh(): void {
    const isIdle = this.#snapshotsInMaking === 0 && this.#hasRoom;
    if (isIdle || !this.options.lossless) this.refresh();
  }

  /** The backend lost output. */
  gap(): void {
    const error = new AgentdError("output_lost", "the backend lost some output; a snapshot follows");
    if (this.options.lossless) this.push({ type: "error", ...error.toJSON() });
    this.refresh();
  }

  /** The viewer's person has interrupted the program, and wants to see what came of that. */
  hurry(): void {
    const lags = this.#queue.weight > MOST_QUEUED_IN_HURRY;
    if (!this.#isPrompt || !(lags || this.#catchUp)) return;
    this.#beginCatchUp().hurry();
    this.#skipAhead();
  }

  ack(bytes: number): void {
    if (this.#window.acked(bytes, performance.now())) this.#progressed();
  }

  /** How long its link alone takes, there and back. */
  noteRoundTrip(ms: number): void {
    this.#window.noteRoundTrip(ms);
  }

  /** While its socket is not being read, its acks cannot arrive, and the socket alone sets the pace. */
  setDeaf(isDeaf: boolean): void {
    this.#isDeaf = isDeaf;
    this.#pump();
  }

  /** Stops sending. The socket is left to its owner. */
  close(): void {
    this.#phase = "closed";
    this.#endCatchUp();
    this.#queue.dropOutput();
    this.#regulate();
  }

  get #hasRoom(): boolean {
    return this.#unsent < WIDEST_WINDOW && (this.#isDeaf || this.#window.hasRoom);
  }

  /** A screen alone is small, so in a hurry it does not wait for room. */
  get #wantsSnapshot(): boolean {
    if (this.#snapshotsInMaking > 0 || this.#catchUp?.isSettling) return false;
    return this.#hasRoom || Boolean(this.#catchUp?.isHurried);
  }

  #fallBehind(): void {
    if (this.#isPrompt) this.#beginCatchUp();
    this.#skipAhead();
  }

  #beginCatchUp(): CatchUp {
    this.#catchUp ??= new CatchUp({
      settled: () => this.#pump(),
      calm: () => {
        if (this.#phase === "live" && !this.#queue.first) this.#restoreHistory();
      },
    });
    return this.#catchUp;
  }

  /** Call this with no output queued. */
  #restoreHistory(): void {
    this.#endCatchUp();
    this.#queue.unshift(this.#reserveSnapshot());
  }

  #endCatchUp(): void {
    this.#catchUp?.end();
    this.#catchUp = undefined;
  }

  #skipAhead(): void {
    this.#phase = "behind";
    this.#catchUp?.skipped();
    this.#queue.dropOutput();
    this.#pump();
  }

  #reserveSnapshot(): SnapshotSlot {
    const slot: SnapshotSlot = { type: "slot" };
    this.#snapshotsInMaking++;
    this.options.snapshot(!this.#catchUp).then(
      (snapshot) => {
        this.#snapshotsInMaking--;
        slot.snapshot = snapshot;
        this.#pump();
      },
      (error: unknown) =>
        this.#fail(isAgentdError(error) ? error : new AgentdError("internal", messageOf(error)), 1011),
    );
    return slot;
  }

  #pump(): void {
    if (this.#phase === "behind" && this.#wantsSnapshot) {
      this.#phase = "live";
      this.#queue.unshift(this.#reserveSnapshot());
    }
    while (this.#phase === "live" && this.#sendNext());
    this.#regulate();
  }

  #sendNext(): boolean {
    const item = this.#queue.first;
    if (item === undefined || this.#unsent >= WIDEST_WINDOW) return false;
    if (item instanceof Uint8Array) {
      if (!this.#hasRoom) return false;
      this.#send(this.#queue.takeOutput(this.#window.size / FRAMES_IN_WINDOW));
    } else if (item.type === "slot") {
      if (!item.snapshot) return false;
      const { cols, rows, bytes } = item.snapshot;
      this.#queue.shift();
      this.#send(JSON.stringify({ type: "snapshot", cols, rows } satisfies ServerFrame));
      this.#send(bytes);
    } else if (item.type === "exit" && this.#catchUp) {
      this.#restoreHistory();
    } else if (item.type === "exit") {
      this.close();
      // Closing starts a timer that would cut off what a slow viewer has not yet been sent.
      this.socket.send(JSON.stringify(item), () => this.socket.close(1000));
    } else {
      this.#queue.shift();
      this.#send(JSON.stringify(item));
    }
    return true;
  }

  #send(data: string | Uint8Array): void {
    this.#unsent += data.length;
    if (this.options.acks && typeof data !== "string") this.#window.sent(data.length, performance.now());
    this.socket.send(data, () => {
      this.#unsent -= data.length;
      this.#progressed();
    });
  }

  #progressed(): void {
    this.#stall?.refresh();
    this.#pump();
  }

  #regulate(): void {
    const holdsBack = this.options.lossless && this.#queue.weight > HOLD_BACK_AT;
    if (holdsBack === (this.#stall !== undefined)) return;
    clearTimeout(this.#stall);
    this.#stall = holdsBack ? setTimeout(() => this.#failStalled(), this.options.stallMs) : undefined;
    this.options.pressure(holdsBack);
  }

  #failStalled(): void {
    const hint =
      "It may stop reading for limits.viewerStallMs at most. The session runs on, and its recording has the output.";
    this.#fail(
      new AgentdError("viewer_stalled", "this lossless viewer fell too far behind the program", { hint }),
      1008,
    );
  }

  #fail(error: AgentdError, code: number): void {
    if (this.#phase === "closed") return;
    this.close();
    this.socket.send(JSON.stringify({ type: "error", ...error.toJSON() } satisfies ServerFrame));
    this.socket.close(error.code === "shutting_down" ? 1001 : code);
  }
}
