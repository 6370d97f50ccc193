import { randomUUID } from "node:crypto";
import type { AgentAction, AgentEvent } from "agentd/plugin";
import type { View } from "./cli.js";
import type { PermissionRequest } from "./state.js";

/** A dialog that has just opened may ignore keys, and its tool call may not be in the transcript yet. */
const OPENING_MS = 250;
/** A dialog that is away for less than this is being redrawn. */
const GONE_MS = 500;
/** Requests that never show, as when the user's own hook answers them, are kept up to this many. */
const MOST_KEPT = 20;

/** The permission requests that hooks have told of. The core hears of each while its dialog is up. */
export class Requests {
  /** The request whose dialog is up, if any, and since when that has been so. */
  private shown: { request: PermissionRequest | undefined; since: number } | undefined;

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

  clear(): void {
    this.open = [];
  }

  reported(): PermissionRequest | undefined {
    return this.open.find(({ isReported }) => isReported);
  }

  /** The request that the view asks about. If it fits several that differ, none is safe to answer. */
  shownIn(view: View): PermissionRequest | undefined {
    const fitting = this.fitting(view);
    const kinds = fitting.map(
      ({ action }) => ("risk" in action && action.risk === "safe") || JSON.stringify(action),
    );
    if (new Set(kinds).size > 1) return undefined;
    return fitting.find(({ isReported }) => isReported) ?? fitting[0];
  }

  fitting(view: View): PermissionRequest[] {
    return view.kind === "permission" ? this.open.filter(({ action }) => view.isAbout(action)) : [];
  }

  see(view: View, now: number): AgentEvent[] {
    if (view.kind === "permission" && view.action && this.fitting(view).length === 0)
      this.add(randomUUID(), view.action);
    const [shown, reported] = [this.shownIn(view), this.reported()];
    if (!this.shown || this.shown.request !== shown) this.shown = { request: shown, since: now };
    if (shown === reported || now - this.shown.since < (shown ? OPENING_MS : GONE_MS)) return [];
    const ended = reported ? this.end(reported.id) : [];
    if (!shown) return ended;
    shown.isReported = true;
    return [...ended, { type: "permission", id: shown.id, action: shown.action }];
  }

  save(): PermissionRequest[] {
    return this.open.map((request) => ({ ...request }));
  }
}
