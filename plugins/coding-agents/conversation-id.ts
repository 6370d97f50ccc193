import { createHash } from "node:crypto";
import type { AgentSession } from "agentd/plugin";

/** For a program that lets its caller name a conversation. A new one's UUID follows from the session's id. */
export function conversationIdOf({ id, resumes }: Pick<AgentSession, "id" | "resumes">): string {
  const hex = createHash("sha256").update(id).digest("hex");
  return resumes ?? hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
