import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "../ui/format.js";
import { readable } from "./prose.js";

const MOST_SHOWN = { lines: 12, chars: 1500 };

/** A program's output. Of a long one, only the end shows until the person asks. */
export function Output({ text }: { text: string }): VNode | null {
  const [isWhole, setWhole] = useState(false);
  const lines = useMemo(() => text.trimEnd().split("\n"), [text]);
  const whole = text.trimEnd();
  if (whole === "") return null;
  const tail = lines.slice(-MOST_SHOWN.lines).join("\n").slice(-MOST_SHOWN.chars);
  return (
    <div class="talk-output">
      {tail.length < whole.length && (
        <button type="button" class="talk-more" data-unfolds onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show only the end" : `Show all of ${count(lines.length, "line")}`}
        </button>
      )}
      <pre>{readable(isWhole ? whole : tail)}</pre>
    </div>
  );
}
