import { signal } from "@preact/signals";
import { isAgentdError } from "agentd/client";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Hint } from "./hint.js";

const SHOWN_MS = { info: 3000, error: 9000 };
const MOST_SHOWN = 3;

interface Toast {
  readonly id: number;
  readonly tone: "info" | "error";
  readonly text: string;
  readonly hint?: string;
}

const toasts = signal<readonly Toast[]>([]);
let lastId = 0;

function dismiss(id: number): void {
  toasts.value = toasts.value.filter((shown) => shown.id !== id);
}

export function toast(text: string, tone: Toast["tone"] = "info", hint?: string): void {
  const id = ++lastId;
  toasts.value = [...toasts.value.filter((shown) => shown.text !== text), { id, tone, text, hint }].slice(
    -MOST_SHOWN,
  );
  setTimeout(() => dismiss(id), SHOWN_MS[tone]);
}

/** An error as a sentence, and what to do about it. */
export function explain(error: unknown): { text: string; hint?: string } {
  // The client's own words are for a command line on the daemon's machine.
  if (isAgentdError(error) && error.code === "daemon_unreachable")
    return { text: "The daemon did not answer" };
  const message = error instanceof Error ? error.message : String(error);
  return {
    text: message.charAt(0).toUpperCase() + message.slice(1),
    hint: isAgentdError(error) ? error.hint : undefined,
  };
}

/** Does something that a person asked for, and tells them if it fails. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    const { text, hint } = explain(error);
    toast(text, "error", hint);
  }
}

export function Toasts(): VNode {
  const layer = useRef<HTMLDivElement>(null);
  // Shown anew each time, so that it lies over any dialog.
  useEffect(() => {
    layer.current?.togglePopover?.(false);
    layer.current?.togglePopover?.(true);
  }, [toasts.value]);
  return (
    <div ref={layer} class="toasts" popover="manual" role="status">
      {toasts.value.map(({ id, tone, text, hint }) => (
        <button key={id} type="button" class={`toast ${tone}`} title="Dismiss" onClick={() => dismiss(id)}>
          {text}
          {hint && (
            <small>
              <Hint text={hint} />
            </small>
          )}
        </button>
      ))}
    </div>
  );
}
