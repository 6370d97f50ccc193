import { Inbox, LayoutGrid, List, type LucideIcon, Search, Settings, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { isTool } from "../state/own-shells.js";
import { hrefOf, route } from "../state/route.js";
import { byUrgency } from "../state/session-order.js";
import { approvals, may, sessions } from "../state/store.js";
import { Badge, standingOf } from "../ui/badges.js";
import { titleOf } from "../ui/format.js";
import { isSwitching, SWITCHER_KEYS } from "./switcher.js";

const MOST_LISTED = 50;

function Place({
  page,
  icon: Icon,
  label,
  count = 0,
}: {
  page: string;
  icon: LucideIcon;
  label: string;
  count?: number;
}): VNode {
  return (
    <a
      class="place"
      href={`#/${page}`}
      aria-current={(route.value.path[0] ?? "") === page ? "page" : undefined}
    >
      <Icon size={17} aria-hidden="true" />
      <span class="clipped">{label}</span>
      {count > 0 && <Badge tone="warn">{count}</Badge>}
    </a>
  );
}

/** Oldest first, so that none moves from under the pointer as its activity changes. */
function LiveSessions(): VNode | null {
  const [page, shown] = route.value.path;
  const live = [...sessions.value.values()].filter((session) => !session.exit && !isTool(session));
  const listed = new Set(byUrgency(live).slice(0, MOST_LISTED));
  if (live.length === 0) return null;
  return (
    <section class="live-sessions" aria-label="Live sessions">
      <h2>Live</h2>
      {live
        .filter((session) => listed.has(session))
        .map((session) => {
          const [words, tone] = standingOf(session);
          return (
            <a
              key={session.id}
              class="place"
              href={hrefOf("sessions", session.id)}
              aria-current={page === "sessions" && shown === session.id ? "page" : undefined}
            >
              <span class={`dot ${tone}`} />
              <span class="clipped">{titleOf(session)}</span>
              <small class={tone}>{words}</small>
            </a>
          );
        })}
      {live.length > listed.size && (
        <a class="place" href="#/">
          and {live.length - listed.size} more
        </a>
      )}
    </section>
  );
}

export function Navigation(): VNode {
  return (
    <nav class="navigation" aria-label="Console">
      <button type="button" class="button skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the page
      </button>
      <div class="brand">
        <img src="./icon.svg" alt="" width={22} height={22} />
        agentd
      </div>
      <button
        type="button"
        class="place jump"
        onClick={() => {
          isSwitching.value = true;
        }}
      >
        <Search size={15} aria-hidden="true" />
        <span class="clipped">Go to…</span>
        <kbd>{SWITCHER_KEYS}</kbd>
      </button>
      <Place page="" icon={List} label="Sessions" />
      <Place page="grid" icon={LayoutGrid} label="Grid" />
      <Place page="approvals" icon={Inbox} label="Approvals" count={approvals.value.length} />
      {may("operator") && <Place page="tools" icon={SquareTerminal} label="Tools" />}
      <Place page="settings" icon={Settings} label="Settings" />
      <LiveSessions />
    </nav>
  );
}
