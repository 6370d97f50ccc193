import { effect, signal } from "@preact/signals";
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
  try {
    const saved: unknown = JSON.parse(localStorage.getItem(KEY) ?? "[]");
    return (Array.isArray(saved) ? saved : []).flatMap((entry) => {
      const { command, place, at }: Record<string, unknown> = Object(entry);
      return typeof command === "string" && typeof place === "string" && typeof at === "string"
        ? { command, place, at }
        : [];
    });
  } catch {
    // Storage is damaged, or the browser has it turned off.
    return [];
  }
}

/** The latest first. It stays in this browser, as the daemon never logs what a person types. */
export const pastCommands = signal<readonly PastCommand[]>(stored());

function keep(commands: readonly PastCommand[]): void {
  pastCommands.value = commands;
  try {
    localStorage.setItem(KEY, JSON.stringify(commands));
  } catch (error) {
    console.warn("The history will not outlast this page:", error);
  }
}

export function recordCommand(command: string, place: string): void {
  if (command.length > LONGEST) return;
  const others = pastCommands.value.filter((past) => past.command !== command || past.place !== place);
  keep([{ command, place, at: new Date().toISOString() }, ...others].slice(0, MOST_KEPT));
}

export function clearHistory(): void {
  keep([]);
}

addEventListener("storage", () => {
  pastCommands.value = stored();
});
// A browser whose sign-in was revoked may be in other hands.
effect(() => {
  if (status.value === "signed_out") clearHistory();
});
