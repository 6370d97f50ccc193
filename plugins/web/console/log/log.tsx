import type { LogEntry, SessionInfo } from "agentd/client";
import { ScrollText, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { connections, onEvent } from "../state/store.js";
import { Button } from "../ui/button.js";
import { count, figure, visible } from "../ui/format.js";
import { useSearchKey } from "../ui/search-key.js";
import { Empty, Failure, Loading } from "../ui/states.js";
import { explain } from "../ui/toasts.js";
import { toneOf } from "./entry.js";
import { LogWindow } from "./log-window.js";
import { termsOf } from "./matches.js";
import { Rows } from "./rows.js";
import "./log.css";

const TYPING_MS = 150;

function useLive(id: string, log: LogWindow | undefined): void {
  useEffect(() => {
    void log?.catchUp();
    return onEvent(({ type, session_id }) => {
      if (type === "session.log" && session_id === id) void log?.catchUp();
    });
  }, [log, connections.value]);
}

function LogOf({ id }: { id: string }): VNode {
  const box = useSearchKey();
  const [typed, setTyped] = useState("");
  const [q, setQ] = useState("");
  const [kinds, setKinds] = useState<readonly string[]>([]);
  const [start, setStart] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setQ(typed.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const terms = useMemo(() => termsOf(q), [q]);
  const whole = useMemo(() => new LogWindow(id, {}), []);
  const found = useMemo(() => (q ? new LogWindow(id, { q }) : whole), [q]);
  const narrowed = useMemo(
    () => (kinds.length > 0 ? new LogWindow(id, { q, kind: kinds }) : undefined),
    [q, kinds],
  );
  const log = narrowed ?? found;
  useLive(id, whole);
  useLive(id, found === whole ? undefined : found);
  useLive(id, narrowed);

  function clear(row?: number): void {
    setTyped("");
    setQ("");
    setKinds([]);
    setStart(row);
  }
  const locate = async (entry: LogEntry): Promise<void> => clear(await whole.rowOf(entry));
  useEffect(() => {
    if (log !== whole) setStart(undefined);
  }, [log]);

  const rows = log.rows.value;
  const error = log.error.value;
  const counted = found.counts.value;
  function body(): VNode {
    if (rows === undefined)
      return error ? <Failure error={error} retry={() => log.catchUp()} /> : <Loading what="the log" />;
    const key = JSON.stringify([q, kinds]);
    if (rows > 0 && log === whole) return <Rows key={key} log={log} terms={terms} start={start} />;
    if (rows > 0) return <Rows key={key} log={log} terms={terms} onLocate={locate} />;
    if (log === whole) return <Empty icon={ScrollText} title="Nothing is logged yet" />;
    return (
      <Empty icon={SearchX} title="No entry matches">
        <p>A search finds the entries that have all its words, each by its beginning.</p>
        <Button onClick={() => clear()}>Show the whole log</Button>
      </Empty>
    );
  }

  return (
    <div class="view log">
      <div class="toolbar log-toolbar">
        <input
          ref={box}
          type="search"
          aria-label="Search the log"
          aria-keyshortcuts="/"
          placeholder="Search the log"
          maxLength={1000}
          autocapitalize="off"
          spellcheck={false}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== "ArrowDown") return;
            event.preventDefault();
            box.current?.closest(".log")?.querySelector<HTMLElement>(".log-rows")?.focus();
          }}
        />
        <small class="log-total">{rows !== undefined && count(rows + log.omitted, "entry", "entries")}</small>
        <fieldset class="log-kinds" aria-label="Kinds">
          {[...new Set([...kinds, ...counted.keys()])].sort().map((kind) => (
            <button
              key={kind}
              type="button"
              aria-pressed={kinds.includes(kind)}
              onClick={() =>
                setKinds(kinds.includes(kind) ? kinds.filter((other) => other !== kind) : [...kinds, kind])
              }
            >
              <span class={`dot ${toneOf(kind)}`} />
              {visible(kind)} <small>{figure(counted.get(kind) ?? 0)}</small>
            </button>
          ))}
        </fieldset>
      </div>
      {rows !== undefined && error !== undefined && (
        <div class="notice bad" role="alert">
          <span class="spacer">{explain(error).text}</span>
          <Button onClick={() => log.catchUp()}>Try again</Button>
        </div>
      )}
      {log.omitted > 0 && (
        <div class="notice">
          The list leaves out the oldest {count(log.omitted, "row")}. A search covers them too.
        </div>
      )}
      {body()}
    </div>
  );
}

export function Log({ session }: { session: SessionInfo }): VNode {
  return <LogOf key={session.id} id={session.id} />;
}
