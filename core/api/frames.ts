import { z } from "zod";
import { approvalSchema } from "./approval.js";
import type { ErrorCode } from "./errors.js";
import { eventSchema } from "./history.js";
import { exitSchema, ownerSchema, sizeSchema, stateSchema } from "./session.js";

const errorCodeSchema: z.ZodType<ErrorCode, ErrorCode> = z.string();

export const errorBodySchema = z.object({
  code: errorCodeSchema,
  message: z.string(),
  hint: z.string().optional(),
});

const frame = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const errorFrameSchema = frame("error", errorBodySchema.shape);

export const clientFrameSchema = z.discriminatedUnion("type", [
  frame("resize", sizeSchema.shape).strict(),
  frame("ack", { bytes: z.int().min(0) }).strict(),
  frame("refresh", {}).strict(),
]);

export const serverFrameSchema = z.discriminatedUnion("type", [
  frame("snapshot", { cols: z.int(), rows: z.int() }),
  frame("resize", { cols: z.int(), rows: z.int() }),
  frame("state", { state: stateSchema, reason: z.string().optional() }),
  frame("control", { owner: ownerSchema, by: z.string().optional() }),
  frame("approval", { approval: approvalSchema }),
  frame("warning", { message: z.string() }),
  errorFrameSchema,
  frame("exit", { ...exitSchema.shape, reason: z.string().optional() }),
]);

export const eventFrameSchema = z.union([
  eventSchema,
  frame("position", { id: z.int().describe("The `after` from which to resume.") }),
  errorFrameSchema,
]);

/** A text frame from a viewer. */
export type ClientFrame = z.output<typeof clientFrameSchema>;

/** A text frame to a viewer. A later daemon may send other types. */
export type ServerFrame = z.output<typeof serverFrameSchema>;

/** A frame of `/v1/events` as a WebSocket. A later daemon may send other types. */
export type EventFrame = z.output<typeof eventFrameSchema>;
