import { Clock } from "lucide-preact";
import type { VNode } from "preact";
import { client } from "../state/client.js";
import { may } from "../state/store.js";
import { Button } from "../ui/button.js";
import { visible } from "../ui/format.js";
import { Prose } from "./prose.js";
import type { OpenWork } from "./use-open-work.js";

/** The daemon names what is ahead by an id, which this view does not show. */
const plainly = (reason: string): string =>
  reason.replace(/^it waits for (message|command) \w+.*/, "an earlier $1 has not ended");

/** Messages and commands that wait for their turn. Those that wait for an approval are shown as that. */
export function Queue({ work, onChange }: { work: OpenWork; onChange(): void }): VNode | null {
  const waiting = [
    ...work.messages.map((each) => ({ ...each, by: each.from, route: client.messages })),
    ...work.commands.map((each) => ({
      ...each,
      text: each.command,
      by: each.created_by,
      route: client.commands,
    })),
  ].filter(({ state, started_at }) => started_at === null && state !== "awaiting_approval");
  if (waiting.length === 0) return null;
  return (
    <ol class="talk-queue" aria-label="Queued">
      {waiting.map(({ id, session_id, text, by, state, reason, route }) => (
        <li key={id}>
          <Clock size={14} aria-hidden="true" />
          <div>
            <Prose text={text} />
            <small>
              {visible(
                `${state === "queued" ? "Queued" : "Being sent"} by ${by}${reason ? `: ${plainly(reason)}` : ""}`,
              )}
            </small>
          </div>
          {may("operator") && (
            <Button kind="quiet" onClick={() => route.interrupt(session_id, id).then(onChange)}>
              Withdraw
            </Button>
          )}
        </li>
      ))}
    </ol>
  );
}
