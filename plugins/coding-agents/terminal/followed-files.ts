import { closeSync, openSync, readSync, statSync } from "node:fs";
import { type Json, type Logger, messageOf } from "agentd/plugin";

/** How much one pass reads of a file, unless a line is longer. */
const PASS_BYTES = 1024 * 1024;
const LONGEST_LINE_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;

function sizeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.size;
}

/** The whole lines from `offset` on, or a piece of one that is too long to keep. */
function readLines(path: string, offset: number, available: number): Buffer {
  const file = openSync(path, "r");
  try {
    for (let wanted = PASS_BYTES; ; wanted *= 4) {
      const buffer = Buffer.allocUnsafe(Math.min(wanted, available));
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset));
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      if (end > 0) return bytes.subarray(0, end);
      if (bytes.length >= LONGEST_LINE_BYTES) return bytes;
      if (wanted >= available) return Buffer.alloc(0);
    }
  } finally {
    closeSync(file);
  }
}

/** JSONL files that another program appends to, each with the place up to which it has been read. */
export class FollowedFiles {
  private readonly offsets: Map<string, number>;
  private readonly unreadable = new Set<string>();

  constructor(
    saved: Readonly<Record<string, number>>,
    private readonly log: Logger,
  ) {
    this.offsets = new Map(Object.entries(saved));
  }

  paths(): string[] {
    return [...this.offsets.keys()];
  }

  /** The file need not exist yet. */
  follow(path: string, from: "start" | "end"): void {
    if (!this.offsets.has(path)) this.offsets.set(path, from === "end" ? (sizeOf(path) ?? 0) : 0);
  }

  move(from: string, to: string): void {
    for (const [path, offset] of [...this.offsets]) {
      if (path !== from && !path.startsWith(`${from}/`)) continue;
      this.offsets.delete(path);
      this.offsets.set(to + path.slice(from.length), offset);
    }
  }

  forget(path: string): void {
    this.offsets.delete(path);
  }

  /** The next lines, or undefined if no whole line is new. It is synchronous, so that `save` is never ahead of its caller. */
  read(path: string): Json[] | undefined {
    const offset = this.offsets.get(path);
    if (offset === undefined) return undefined;
    try {
      const size = sizeOf(path);
      if (size === undefined) return undefined;
      // A file that shrank was rewritten. Reading it again would count its usage twice.
      if (size < offset) this.offsets.set(path, size);
      if (size <= offset) return undefined;
      const bytes = readLines(path, offset, size - offset);
      if (bytes.length === 0) return undefined;
      this.offsets.set(path, offset + bytes.length);
      return bytes
        .toString()
        .split("\n")
        .flatMap((line) => this.parse(line.trim(), path));
    } catch (error) {
      if (!this.unreadable.has(path)) this.log.warn({ path }, `cannot follow a file: ${messageOf(error)}`);
      this.unreadable.add(path);
      return undefined;
    }
  }

  save(): Record<string, number> {
    return Object.fromEntries(this.offsets);
  }

  private parse(line: string, path: string): Json[] {
    try {
      return line ? [JSON.parse(line)] : [];
    } catch {
      this.log.warn({ path }, "skipped a line that is not JSON");
      return [];
    }
  }
}
