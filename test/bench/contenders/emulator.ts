import xterm from "@xterm/headless";
import { SIZE } from "./terminal.js";

/** Draws `bytes` on a new `@xterm/headless`, and gives its buffer. One write is its fastest way. */
export async function emulate(bytes: Buffer) {
  const terminal = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  await new Promise<void>((resolve) => terminal.write(bytes, resolve));
  return terminal.buffer.active;
}
