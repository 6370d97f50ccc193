import { setImmediate as yieldToLoop } from "node:timers/promises";
import { type Size, sameSize } from "../../api/size.js";
import { advanceOf } from "../change.js";
import type { Recording } from "./recording.js";

const CHUNK_CHARS = 256 * 1024;

export interface CastDescription {
  readonly size: Size;
  /** Unix time in ms. */
  readonly startedAt: number;
  readonly title: string;
  /** All the output that there has been, recorded or not. */
  readonly outputBytes: number;
}

/** A recording as asciicast v2, in chunks. Lost output is a marker event (`m`) that starts with `gap`. */
export async function* asciicastOf(
  recording: Recording,
  description: CastDescription,
): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let { size, startedAt } = description;
  let text: string | undefined;
  let offset = 0;
  let seconds = 0;

  const header = (): string => {
    const { title } = description;
    const timestamp = Math.floor(startedAt / 1000);
    const env = { TERM: "xterm-256color" };
    return `${JSON.stringify({ version: 2, width: size.cols, height: size.rows, timestamp, title, env })}\n`;
  };
  const event = (code: "o" | "r" | "m", data: string): string =>
    data ? `${JSON.stringify([seconds, code, data])}\n` : "";
  const gap = (bytes: number): string =>
    event("m", `gap: ${bytes > 0 ? `${bytes} bytes of ` : ""}output not recorded`);
  const resize = (to: Size): string => {
    const isChange = !sameSize(size, to);
    size = to;
    return isChange ? event("r", `${to.cols}x${to.rows}`) : "";
  };

  for (const number of recording.numbers) {
    const segment = recording.read(number);
    if (!segment) continue;
    if (text === undefined) {
      size = segment.size;
      // With its beginning trimmed away, the cast starts where what is left does.
      if (segment.offset > 0) startedAt = segment.records[0]?.at ?? startedAt;
      text = header();
    }
    if (segment.offset > offset) text += gap(segment.offset - offset);
    offset = segment.offset;
    text += resize(segment.size);

    for (const record of segment.records) {
      // The wall clock may be set back; a cast's time may not.
      seconds = Math.max(seconds, (record.at - startedAt) / 1000);
      offset += advanceOf(record);
      if (record.kind === "gap") text += gap(record.lostBytes);
      text +=
        record.kind === "resize"
          ? resize(record.size)
          : event("o", decoder.decode(record.bytes, { stream: true }));
      if (text.length < CHUNK_CHARS) continue;
      yield text;
      text = "";
      await yieldToLoop();
    }
  }
  yield (text ?? header()) +
    event("o", decoder.decode()) +
    (description.outputBytes > offset ? gap(description.outputBytes - offset) : "");
}
