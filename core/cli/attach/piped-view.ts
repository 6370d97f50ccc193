import { constants } from "node:os";
import { messageOf } from "../../api/errors.js";
import { withoutSequences } from "../../api/sequences.js";
import type { Attachment, Client, SessionInfo } from "../../client/index.js";
import { note } from "../output.js";
import type { Outcome } from "./view.js";

const END_OF_FILE = "\x04";

/** A snapshot as plain lines. Its last cursor move says whether the last line is finished. */
function plainText(snapshot: Uint8Array): string {
  const drawn = Buffer.from(snapshot).toString();
  const text = withoutSequences(drawn.replace(/\x1b\[(\d*)C/g, (_, cells) => " ".repeat(Number(cells || 1))));
  const column = [...drawn.matchAll(/\x1b\[\d+;(\d+)H/g)].at(-1)?.[1];
  return text && column === "1" && !text.endsWith("\n") ? `${text}\r\n` : text;
}

/** With `endsInput`, the end of standard input is passed on as Ctrl-D, so that `echo hi | agentd run cat` ends. */
async function forwardInput(attachment: Attachment, endsInput: boolean): Promise<void> {
  let isMidLine = false;
  for await (const chunk of process.stdin) {
    await attachment.write(chunk);
    isMidLine = chunk.at(-1) !== 0x0a;
  }
  // In the middle of a line, the first Ctrl-D only hands that line over.
  if (endsInput) await attachment.write(END_OF_FILE.repeat(isMidLine ? 2 : 1));
}

/** Relays a session to and from pipes or files. Nothing is skipped, as no person is there to mind the wait. */
export async function viewThroughPipes(
  client: Client,
  session: SessionInfo,
  readonly: boolean,
  isNew: boolean,
): Promise<Outcome> {
  let isSnapshotNext = false;
  let snapshots = 0;
  const attachment = await client.sessions.attach(session.id, {
    lossless: true,
    readonly,
    onFrame(frame) {
      isSnapshotNext = frame.type === "snapshot";
      if (frame.type === "approval" && frame.approval.state === "pending")
        note(`approval ${frame.approval.id} is pending: ${frame.approval.command}`);
      // An error that ends the attachment is reported by whoever awaits it.
      if (frame.type === "warning" || (frame.type === "error" && frame.code !== "viewer_stalled"))
        note(frame.message);
    },
    onOutput(bytes) {
      if (isSnapshotNext && snapshots++ > 0)
        note("output was interrupted; what follows begins with the screen as it is now");
      const data = isSnapshotNext ? plainText(bytes) : bytes;
      isSnapshotNext = false;
      return new Promise((written) => process.stdout.write(data, () => written()));
    },
  });
  if (!readonly)
    forwardInput(attachment, isNew).catch((error: unknown) =>
      note(`standard input failed: ${messageOf(error)}`),
    );

  // In a pipeline, a program that this command started is treated as one that the shell started would be.
  let signal: number | undefined;
  const leave = (name: "SIGINT" | "SIGTERM" | "SIGPIPE"): void => {
    signal = constants.signals[name];
    attachment.close();
  };
  const pass = (name: "SIGINT" | "SIGTERM"): void =>
    void client.sessions.signal(session.id, name).catch(() => leave(name));
  for (const name of ["SIGINT", "SIGTERM"] as const) process.on(name, isNew ? pass : leave);
  process.stdout.removeAllListeners("error").on("error", () => leave("SIGPIPE"));

  const ending = await attachment.done;
  if (ending || signal !== constants.signals.SIGPIPE || !isNew) return ending ? { ending } : { signal };
  await client.sessions.stop(session.id);
  return { ending: { code: null, signal: "SIGPIPE" } };
}
