import { effect, signal } from "@preact/signals";
import { keep, recall } from "../state/storage.js";
import { status } from "../state/store.js";

const KEY = "agentd.tools.history.1";
const MOST_KEPT = 1000;
const LONGEST = 2000;

export interface PastCommand {
  readonly command: string;
  readonly place: string;
  readonly at: string;
}

function stored(): PastCommand[] {
  const saved = recall("localStorage", KEY);
  return (Array.isArray(saved) ? saved : []).flatMap((entry) => {
    const { command, place, at }: Record<string, unknown> = Object(entry);
    return typeof command === "string" && typeof place === "string" && typeof at === "string"
      ? { command, place, at }
      : [];
  });
}

/** The latest first. It stays in this browser, as the daemon never logs what a person types. */
export const pastCommands = signal<readonly PastCommand[]>(stored());

function setHistory(commands: readonly PastCommand[]): void {
  pastCommands.value = commands;
  keep("localStorage", KEY, commands);
}

export function recordCommand(command: string, place: string): void {
  if (command.length > LONGEST) return;
  const others = pastCommands.value.filter((past) => past.command !== command || past.place !== place);
  setHistory([{ command, place, at: new Date().toISOString() }, ...others].slice(0, MOST_KEPT));
}

export function clearHistory(): void {
  setHistory([]);
}

addEventListener("storage", () => {
  pastCommands.value = stored();
});
// A browser whose sign-in was revoked may be in other hands.
effect(() => {
  if (status.value === "signed_out") clearHistory();
});
