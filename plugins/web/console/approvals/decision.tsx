import type { Decision as Answer, Approval } from "agentd/client";
import { Check } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { impatientClient } from "../state/client.js";
import { status } from "../state/store.js";
import { Button } from "../ui/button.js";
import { attempt } from "../ui/toasts.js";
import { Steady } from "./steady.js";

const LONGEST_REASON = 2000;

/** Approve in one tap, or deny with a reason if there is one. */
export function Decision({ approval }: { approval: Approval }): VNode {
  const [isDenying, setDenying] = useState<boolean>();
  const form = useRef<HTMLFormElement>(null);
  const isSent = useRef(false);
  const isOffline = status.value !== "online";
  useLayoutEffect(() => {
    if (isDenying !== undefined) form.current?.querySelector<HTMLElement>("input, button")?.focus();
  }, [isDenying]);

  async function decide(answer: Answer): Promise<void> {
    if (isSent.current) return;
    isSent.current = true;
    // These buttons are about to go. The focus stays in the list, and never passes to the next Approve.
    form.current?.closest<HTMLElement>("[data-approvals]")?.focus({ preventScroll: true });
    try {
      await impatientClient.approvals.decide(approval.id, answer);
    } catch (error) {
      isSent.current = false;
      throw error;
    }
  }

  function deny(event: Event): void {
    event.preventDefault();
    const reason = form.current?.querySelector("input")?.value.trim() || undefined;
    void attempt(() => decide({ decision: "deny", reason }));
  }

  return (
    <form
      ref={form}
      onSubmit={deny}
      onKeyDown={({ key }) => key === "Escape" && isDenying && setDenying(false)}
    >
      {/* The key starts its moment again, as Approve comes back where Deny was. */}
      <Steady key={isDenying ? "deny" : "choose"} label="Decision">
        {isDenying ? (
          <>
            <input
              aria-label="Reason, which the agent is told"
              placeholder="Reason (optional)"
              maxLength={LONGEST_REASON}
              enterKeyHint="send"
            />
            <Button onClick={() => setDenying(false)}>Cancel</Button>
            <Button kind="danger" type="submit" disabled={isOffline}>
              Deny
            </Button>
          </>
        ) : (
          <>
            <Button kind="danger" disabled={isOffline} onClick={() => setDenying(true)}>
              Deny…
            </Button>
            <Button
              kind="primary"
              icon={Check}
              disabled={isOffline}
              onClick={() => decide({ decision: "approve" })}
            >
              Approve
            </Button>
          </>
        )}
      </Steady>
    </form>
  );
}
