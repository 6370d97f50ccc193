import type { Size } from "agentd/client";

const LONGEST_PAUSE_S = 1.5;
/** Output that comes within one frame is kept as one event. */
const FRAME_S = 0.015;
const EVENT_CHARS = 16 * 1024;
const SLICE_MS = 12;

/** `real` is the recording's time. On the `brisk` clock, idle time is cut short. */
export type Clock = "real" | "brisk";

type Content =
  { kind: "output"; text: string } | { kind: "resize"; size: Size } | { kind: "gap"; text: string };
export type CastEvent = Content & Readonly<Record<Clock, number>>;

/** A recording, as read from asciicast v2. */
export interface Cast {
  readonly size: Size;
  /** Unix time in ms. */
  readonly startedAt: number;
  readonly events: readonly CastEvent[];
  readonly chars: number;
}

async function* batchesOfLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of chunks) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    yield lines;
  }
  if (rest) throw new Error("the recording broke off");
}

function contentOf(code: string, data: string): Content | undefined {
  if (code === "o") return { kind: "output", text: data };
  if (code === "m") return data.startsWith("gap: ") ? { kind: "gap", text: data.slice(5) } : undefined;
  const [cols, rows] = code === "r" ? data.split("x").map(Number) : [];
  return cols && rows ? { kind: "resize", size: { cols, rows } } : undefined;
}

/** Reads in slices, so that the page stays alive. `onProgress` is given the characters so far, and may throw to stop it. */
export async function readCast(
  chunks: AsyncIterable<Uint8Array>,
  onProgress: (chars: number) => void,
): Promise<Cast> {
  let header: { width: number; height: number; timestamp: number } | undefined;
  const events: CastEvent[] = [];
  let chars = 0;
  let restedAt = performance.now();
  for await (const lines of batchesOfLines(chunks)) {
    for (const line of lines) {
      if (!header) {
        header = JSON.parse(line);
        continue;
      }
      const [real, code, data]: [number, string, string] = JSON.parse(line);
      const content = contentOf(code, data);
      const last = events.at(-1);
      const pause = real - (last?.real ?? 0);
      chars += data.length;
      if (code === "o" && last?.kind === "output" && pause < FRAME_S && last.text.length < EVENT_CHARS)
        last.text += data;
      else if (content)
        events.push({ ...content, real, brisk: last ? last.brisk + Math.min(pause, LONGEST_PAUSE_S) : 0 });
      if (performance.now() - restedAt < SLICE_MS) continue;
      onProgress(chars);
      await new Promise((resolve) => setTimeout(resolve));
      restedAt = performance.now();
    }
  }
  if (!header) throw new Error("the recording has no header");
  return {
    size: { cols: header.width, rows: header.height },
    startedAt: header.timestamp * 1000,
    events,
    chars,
  };
}

/** How many events have happened by `time`. */
export function countBy({ events }: Cast, clock: Clock, time: number): number {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((events[middle]?.[clock] ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The same moment on another clock. */
export function convert(cast: Cast, time: number, from: Clock, to: Clock): number {
  const count = countBy(cast, from, time);
  const [last, next] = [cast.events[count - 1], cast.events[count]];
  if (!last || !next) return last?.[to] ?? 0;
  return last[to] + ((time - last[from]) / (next[from] - last[from])) * (next[to] - last[to]);
}
