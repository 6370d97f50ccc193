import { readFileSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { MAX_SIZE, MIN_SIZE } from "../../api/size.js";
import { ifPresent, refuseNewer } from "../../store/stored-file.js";
import type { Snapshot } from "../emulator/emulator.js";

/** A saved screen. With the recording's segments from `segment` on, it gives the current one. */
export interface Checkpoint extends Snapshot {
  /** How many bytes of output it covers. */
  readonly offset: number;
  readonly segment: number;
}

const FILE = "screen.json";

const format1 = z.object({
  format: z.literal(1),
  cols: z.int().min(MIN_SIZE.cols).max(MAX_SIZE.cols),
  rows: z.int().min(MIN_SIZE.rows).max(MAX_SIZE.rows),
  offset: z.int().min(0),
  segment: z.int().min(0),
  screen: z.string(),
});

export async function writeCheckpoint(folder: string, { bytes, ...rest }: Checkpoint): Promise<void> {
  const stored: z.input<typeof format1> = { format: 1, ...rest, screen: "" };
  // Base64 needs no escapes, and looking for them in a full history would hold up every session's output.
  const screen = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
  const text = `${JSON.stringify(stored).slice(0, -2)}${screen}"}`;
  const path = join(folder, FILE);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(`${path}.new`, text, { mode: 0o600, encoding: "latin1" });
  await rename(`${path}.new`, path);
}

/** Throws if the file is there but damaged. */
export function readCheckpoint(folder: string): Checkpoint | undefined {
  const text = ifPresent(() => readFileSync(join(folder, FILE), "utf8"));
  if (text === undefined) return undefined;
  const stored: unknown = JSON.parse(text);
  refuseNewer("this session's saved screen", Object(stored).format, 1);
  const { data, error } = format1.safeParse(stored);
  if (!data) throw new Error(`it has no valid ${String(error.issues[0]?.path[0] ?? "content")}`);
  const { format: _format, screen, ...rest } = data;
  return { ...rest, bytes: Buffer.from(screen, "base64") };
}
