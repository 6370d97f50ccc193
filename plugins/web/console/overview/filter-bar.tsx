import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { useSearchKey } from "../ui/search-key.js";
import { changeQuery, type Filter, NO_AGENT, STATES } from "./filter.js";

function Narrowing({
  by,
  chosen,
  choices,
}: {
  by: "state" | "backend" | "agent";
  chosen: string;
  choices: ReadonlyMap<string, string>;
}): VNode {
  return (
    <select
      aria-label={`Filter by ${by}`}
      value={chosen}
      onChange={({ currentTarget }) => changeQuery({ [by]: currentTarget.value })}
    >
      <option value="">{by.charAt(0).toUpperCase() + by.slice(1)}</option>
      {[...choices].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** What is chosen stays a choice after its last session has gone. */
function choicesOf(names: readonly string[], chosen: string): Map<string, string> {
  const sorted = [...new Set([...names, chosen])].filter(Boolean).sort();
  return new Map(sorted.map((name) => [name, name === NO_AGENT ? "No agent" : name]));
}

export function FilterBar({ all, filter }: { all: readonly SessionInfo[]; filter: Filter }): VNode {
  const search = useSearchKey();
  const backends = all.map(({ backend }) => backend);
  const agents = all.map(({ agent }) => agent ?? NO_AGENT);
  return (
    <search class="toolbar overview-filters">
      <input
        ref={search}
        type="search"
        aria-label="Search the sessions"
        aria-keyshortcuts="/"
        placeholder="Search name, command, folder or label"
        autocapitalize="off"
        value={filter.q}
        onInput={({ currentTarget }) => changeQuery({ q: currentTarget.value })}
      />
      <Narrowing
        by="state"
        chosen={filter.state}
        choices={new Map([...STATES].map(([state, { label }]) => [state, label]))}
      />
      <Narrowing by="backend" chosen={filter.backend} choices={choicesOf(backends, filter.backend)} />
      <Narrowing by="agent" chosen={filter.agent} choices={choicesOf(agents, filter.agent)} />
    </search>
  );
}
