import { ChevronDown, ChevronRight, Copy } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button } from "../ui/button.js";
import { copy } from "../ui/clipboard.js";
import { count, visible } from "../ui/format.js";
import type { ChangedFile } from "./diff.js";
import { Counts, nameOf, Status } from "./file-summary.js";
import { type Line, linesOf } from "./patch.js";

const BLOCK_LINES = 100;
/** As in the style sheet. */
const LINE_PX = 19;
const MOST_LINES = 200_000;
const LINE_CHARS = 2000;
const SIGNS: Readonly<Record<Line["kind"], string>> = {
  added: "+",
  removed: "−",
  same: "",
  hunk: "",
  note: "",
};

function rowOf({ kind, text, before, after }: Line): VNode {
  const shown = text.slice(0, LINE_CHARS);
  const hasReturn = shown.endsWith("\r");
  return (
    <div class={`diff-line ${kind}`}>
      <span class="diff-number">{before}</span>
      <span class="diff-number">{after}</span>
      <span class="diff-sign">{SIGNS[kind]}</span>
      <span class="diff-text">
        {visible(hasReturn ? shown.slice(0, -1) : shown)}
        {hasReturn && kind !== "same" && <small title="Carriage return"> CR</small>}
        {text.length > LINE_CHARS && <small> … {count(text.length - LINE_CHARS, "more character")}</small>}
      </span>
    </div>
  );
}

/** Some lines, drawn only while they are near the view. At other times it holds their place. */
function Block({ lines }: { lines: readonly Line[] }): VNode {
  const block = useRef<HTMLDivElement>(null);
  const [place, setPlace] = useState<{ isNear: boolean; height?: number }>({ isNear: false });
  useLayoutEffect(() => {
    if (!block.current) return;
    let wasNear = false;
    const observer = new IntersectionObserver(
      (entries) => {
        const { isIntersecting = false, boundingClientRect } = entries.at(-1) ?? {};
        if (isIntersecting !== wasNear)
          setPlace({ isNear: isIntersecting, height: boundingClientRect?.height });
        wasNear = isIntersecting;
      },
      { root: block.current.closest(".changes-diffs"), rootMargin: "1500px 0px" },
    );
    observer.observe(block.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div
      ref={block}
      style={{ height: place.isNear ? "auto" : `${place.height ?? lines.length * LINE_PX}px` }}
    >
      {place.isNear && lines.map(rowOf)}
    </div>
  );
}

function remarkOn({ patch, additions, status }: ChangedFile, lines: readonly Line[]): string | undefined {
  if (additions === null) return "A binary file is not shown.";
  if (patch === null) return "This file is past the size limit of the diff.";
  if (lines.length > MOST_LINES) return `${count(lines.length - MOST_LINES, "more line")} not shown.`;
  if (lines.length > 0) return undefined;
  return status === "renamed" ? "Renamed, with no other change." : "An empty file.";
}

function Lines({ file }: { file: ChangedFile }): VNode {
  return useMemo(() => {
    const lines = linesOf(file);
    const remark = remarkOn(file, lines);
    const widest = lines.reduce((most, { before = 0, after = 0 }) => Math.max(most, before, after), 10);
    return (
      <div class="diff-lines" style={{ "--digits": String(widest).length }}>
        {file.encoding === "base64" && <p>This file is not UTF-8, so some characters show as �.</p>}
        {Array.from({ length: Math.ceil(Math.min(lines.length, MOST_LINES) / BLOCK_LINES) }, (_, index) => (
          <Block key={index} lines={lines.slice(index * BLOCK_LINES, (index + 1) * BLOCK_LINES)} />
        ))}
        {remark && <p>{remark}</p>}
      </div>
    );
  }, [file.patch, file.additions, file.status]);
}

interface FileDiffProps {
  readonly file: ChangedFile;
  readonly isOpen: boolean;
  onToggle(): void;
}

export function FileDiff({ file, isOpen, onToggle }: FileDiffProps): VNode {
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <div class="card diff-file" data-path={file.path}>
      <div class="diff-head">
        <h2>
          <button type="button" aria-expanded={isOpen} onClick={onToggle}>
            <Chevron size={15} aria-hidden="true" />
            <Status file={file} />
            <span class="diff-path">
              {file.old_path !== null && <span class="muted">{nameOf(file.old_path)} → </span>}
              {nameOf(file.path)}
            </span>
            <Counts additions={file.additions} deletions={file.deletions} />
          </button>
        </h2>
        <Button kind="quiet" icon={Copy} label="Copy the path" onClick={() => copy(file.path)} />
      </div>
      {isOpen && <Lines file={file} />}
    </div>
  );
}
