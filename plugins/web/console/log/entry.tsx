import type { LogEntry } from "agentd/client";
import { Braces, Copy, Crosshair, X } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Badge, type Tone } from "../ui/badges.js";
import { Button } from "../ui/button.js";
import { copy } from "../ui/clipboard.js";
import { count, visible } from "../ui/format.js";
import { marked } from "./matches.js";

const MOST_CHARS = 200_000;
const TONES: ReadonlyMap<string, Tone> = new Map([
  ["error", "bad"],
  ["warning", "warn"],
  ["gap", "warn"],
  ["approval", "warn"],
  ["message", "accent"],
  ["command", "good"],
  ["tool_call", "good"],
]);

export const toneOf = (kind: string): Tone => TONES.get(kind) ?? "neutral";

function Text({ text, terms = [] }: { text: string; terms?: readonly string[] }): VNode {
  return (
    <>
      <pre>{marked(text.slice(0, MOST_CHARS), terms)}</pre>
      {text.length > MOST_CHARS && (
        <small>{count(text.length - MOST_CHARS, "more character")}. A copy has them all.</small>
      )}
    </>
  );
}

interface EntryProps {
  readonly entry: LogEntry;
  readonly terms: readonly string[];
  /** Given while a filter hides the entries around it. */
  onLocate?(): unknown;
  onClose(): void;
}

/** One entry in full. */
export function Entry({ entry, terms, onLocate, onClose }: EntryProps): VNode {
  const body = useMemo(
    () => (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
      <div key={entry.seq} class="log-entry-body" tabIndex={0}>
        <Text text={entry.text} terms={terms} />
        {entry.data !== null && (
          <>
            <h2>Data</h2>
            <Text text={JSON.stringify(entry.data, null, 2)} />
          </>
        )}
      </div>
    ),
    [entry.seq, terms],
  );
  return (
    <section class="log-entry" aria-label="Entry">
      <div class="toolbar">
        <Badge tone={toneOf(entry.kind)}>{visible(entry.kind)}</Badge>
        <time class="muted clipped spacer" dateTime={entry.at} title={entry.at}>
          {new Date(entry.at).toLocaleString(undefined, {
            dateStyle: "medium",
            timeStyle: "medium",
            hourCycle: "h23",
          })}
        </time>
        {onLocate && (
          <Button kind="quiet" icon={Crosshair} label="Show in the whole log" onClick={onLocate} />
        )}
        <Button kind="quiet" icon={Copy} label="Copy the text" onClick={() => copy(entry.text)} />
        <Button
          kind="quiet"
          icon={Braces}
          label="Copy as JSON"
          onClick={() => copy(JSON.stringify(entry, null, 2))}
        />
        <Button kind="quiet" icon={X} label="Close the entry" onClick={onClose} />
      </div>
      {body}
    </section>
  );
}
