import type { SessionInfo } from "agentd/client";
export async function openCompanion(_: SessionInfo): Promise<void> {}
