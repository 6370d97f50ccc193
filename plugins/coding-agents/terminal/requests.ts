import { randomUUID } from "node:crypto";
import type { AgentAction, AgentEvent } from "agentd/plugin";
import type { View } from "./cli.js";
import type { PermissionRequest } from "./state.js";

/** A dialog that is away for less than this is being redrawn. */
const GONE_MS = 500;
/** Requests that never show, as when the user's own hook answers them, are kept up to this many. */
const MOST_KEPT = 20;

/** The permission requests that hooks have told of. The core hears of each while its dialog is up. */
export class Requests {
  private lastSeenAt: number | undefined;

  constructor(private open: PermissionRequest[]) {}

  add(id: string, action: AgentAction): void {
    if (this.open.some((request) => request.id === id)) return;
    const unseen = this.open.filter(({ isReported }) => !isReported);
    if (unseen.length >= MOST_KEPT) this.open = this.open.filter((request) => request !== unseen[0]);
    this.open.push({ id, action, isReported: false });
  }

  end(id: string): AgentEvent[] {
    const wasReported = this.reported()?.id === id;
    this.open = this.open.filter((request) => request.id !== id);
    return wasReported ? [{ type: "permission_end", id }] : [];
  }

  /** The end of a turn closes in the core what was reported. A background task's request may still come up. */
  dropReported(): void {
    this.open = this.open.filter(({ isReported }) => !isReported);
  }

  reported(): PermissionRequest | undefined {
    return this.open.find(({ isReported }) => isReported);
  }

  /** The request that the view asks about. If it fits several that differ, none is safe to answer. */
  shownIn(view: View): PermissionRequest | undefined {
    if (view.kind !== "permission") return undefined;
    const fitting = this.open.filter(({ action }) => view.isAbout(action));
    if (new Set(fitting.map(({ action }) => JSON.stringify(action))).size > 1) return undefined;
    return fitting.find(({ isReported }) => isReported) ?? fitting[0];
  }

  see(view: View, now: number): AgentEvent[] {
    if (view.kind === "permission" && view.action && !this.open.some(({ action }) => view.isAbout(action)))
      this.add(randomUUID(), view.action);
    const [shown, reported] = [this.shownIn(view), this.reported()];
    if (shown || this.lastSeenAt === undefined) this.lastSeenAt = now;
    if (shown === reported) return [];
    if (!shown) return reported && now - this.lastSeenAt >= GONE_MS ? this.end(reported.id) : [];
    const ended = reported ? this.end(reported.id) : [];
    shown.isReported = true;
    return [...ended, { type: "permission", id: shown.id, action: shown.action }];
  }

  save(): PermissionRequest[] {
    return this.open.map((request) => ({ ...request }));
  }
}
