import type { SessionInfo } from "agentd/client";
import { may, me } from "../state/store.js";

export function canType({ exit, capabilities }: SessionInfo): boolean {
  return may("operator") && !exit && capabilities.interactive;
}

/** Whether what this person does there can take nothing from an agent. */
export function hasControl({ audience, controlled_by }: SessionInfo): boolean {
  return audience === "people" || controlled_by === me.value?.name;
}
