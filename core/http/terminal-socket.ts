import type { WebSocket } from "ws";
import type { Approval } from "../api/approval.js";
import { AgentdError } from "../api/errors.js";
import { type ClientFrame, clientFrameSchema } from "../api/frames.js";
import { describeMistake } from "../api/validation.js";
import { Seat, type SeatOptions } from "../sessions/seat.js";
import type { Session } from "../sessions/session.js";
import { SILENT } from "./websockets.js";

const HINT = "Send input as a binary frame. A text frame is JSON with the type resize, ack or refresh.";
const LONGEST_TEXT_FRAME = 4096;

function parseFrame(data: Buffer): ClientFrame {
  if (data.length > LONGEST_TEXT_FRAME)
    throw new AgentdError("invalid_request", `a text frame is over ${LONGEST_TEXT_FRAME} bytes`, {
      hint: HINT,
    });
  let value: unknown;
  try {
    value = JSON.parse(data.toString());
  } catch {
    throw new AgentdError("invalid_request", "a text frame is not valid JSON", { hint: HINT });
  }
  const { data: frame, error } = clientFrameSchema.safeParse(value);
  if (frame) return frame;
  throw new AgentdError("invalid_request", `bad frame: ${error.issues.map(describeMistake).join("; ")}`, {
    hint: HINT,
  });
}

/** Speaks the terminal protocol on one WebSocket. */
export function serveViewer(
  socket: WebSocket,
  session: Session,
  options: Omit<SeatOptions, "holdInput">,
  pending: readonly Approval[],
): void {
  const seat = new Seat(session, socket, {
    ...options,
    holdInput: (isOn) => (isOn ? socket.pause() : socket.resume()),
  });
  // Ahead of the snapshot, after which the time of an answer includes that of drawing.
  const pingedAt = performance.now();
  socket.once("pong", () => seat.viewer.noteRoundTrip(performance.now() - pingedAt)).ping();
  for (const approval of pending) seat.viewer.push({ type: "approval", approval });
  socket.on("close", () => seat.leave()).on(SILENT, () => seat.fellSilent());
  socket.on("message", (data: Buffer, isBinary) => {
    if (isBinary) return seat.input(data);
    try {
      const frame = parseFrame(data);
      if (frame.type === "ack") seat.viewer.ack(frame.bytes);
      else if (frame.type === "resize") seat.resize(frame);
      else seat.viewer.requestRefresh();
    } catch (error) {
      seat.refuse(error);
    }
  });
}
