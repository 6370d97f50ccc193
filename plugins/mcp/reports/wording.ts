import type { Json } from "agentd/client";

/** Room for the longest reason that a person can give. */
const REMARK_BYTES = 2100;

/** Joins the parts that are there, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A tool call, spelt out so that a model can copy it. */
export function nextCall(tool: string, input: Record<string, Json | undefined>): string {
  return `${tool} ${JSON.stringify(input)}`;
}

/** Text with its middle taken out, if it is longer than `limit` bytes. */
export function clip(text: string, limit = REMARK_BYTES): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= limit) return text;
  const half = Math.floor(limit / 2);
  // A character that is cut in two decodes as U+FFFD.
  const head = bytes.toString("utf8", 0, half).replace(/\uFFFD+$/, "");
  const tail = bytes.toString("utf8", bytes.length - half).replace(/^\uFFFD+/, "");
  return `${head}[… ${bytes.length - Buffer.byteLength(head + tail)} bytes left out …]${tail}`;
}

/** A statement, with its reason on a line of its own if there is one. */
export function withReason(statement: string, reason: string | null): string {
  return reason ? `${statement}\nReason: ${clip(reason)}` : statement;
}

/** What a model should do while it cannot go on without a person. */
export function askFor(approvalId: string): string {
  return `Tell the user, who can answer with \`agentd approve ${approvalId}\` or \`agentd deny ${approvalId}\`.`;
}

export const HEED_DENIAL =
  "Do not retry it, or do the same by another route. Go on without it, or ask the user.";
