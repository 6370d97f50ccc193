import type { Json } from "agentd/client";
import { Check, Wrench } from "lucide-preact";
import type { VNode } from "preact";
import { Badge } from "../ui/badges.js";
import { Fold, firstLine } from "./fold.js";
import { Output } from "./output.js";
import { readable } from "./prose.js";
import { memberOf, type Row, textOf } from "./rows.js";

const plain = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** Member by member, so that a file's text or a script keeps its lines. */
function Input({ input }: { input: Json }): VNode {
  if (typeof input !== "object" || input === null || Array.isArray(input))
    return <pre>{readable(plain(input))}</pre>;
  return (
    <dl class="tool-input">
      {Object.entries(input).map(([name, value]) => (
        <div key={name}>
          <dt>{readable(name)}</dt>
          <dd>
            <pre>{readable(plain(value))}</pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Standing({ row: { end }, isLive }: { row: Row; isLive: boolean }): VNode {
  if (!end && isLive) return <Badge tone="accent">running</Badge>;
  if (end?.kind !== "tool_result") return <Badge>no result</Badge>;
  if (memberOf(end, "failed") === true) return <Badge tone="bad">failed</Badge>;
  return <Check class="good" size={15} role="img" aria-label="done" />;
}

/** A tool call, joined with its result. */
export function ToolRow({ row, isLive }: { row: Row; isLive: boolean }): VNode {
  const { entry, end } = row;
  const isCall = entry.kind === "tool_call";
  const name = isCall ? (textOf(entry, "name") ?? "Tool") : "Result";
  const summary =
    isCall && entry.text.startsWith(name) ? entry.text.slice(name.length + ": ".length) : entry.text;
  const input = isCall ? (memberOf(entry, "input") ?? summary) : "";
  const head = (
    <>
      <Wrench size={14} aria-hidden="true" />
      <strong class="clipped">{readable(name)}</strong>
      <code class="clipped spacer">{readable(firstLine(summary))}</code>
      <Standing row={row} isLive={isLive} />
    </>
  );
  return (
    <Fold head={head}>
      {input !== "" && <Input input={input} />}
      {end?.kind === "tool_result" &&
        (end.text.trim() ? <Output text={end.text} /> : <small>No output.</small>)}
    </Fold>
  );
}
