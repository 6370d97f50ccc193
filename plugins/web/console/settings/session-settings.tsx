import type { SecurityLevel, SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { client } from "../state/client.js";
import { may } from "../state/store.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Field } from "../ui/field.js";
import { titleOf } from "../ui/format.js";
import { toast } from "../ui/toasts.js";
import { Facts } from "./facts.js";
import { LEVELS } from "./levels.js";
import { Panel, Row } from "./panel.js";
import { factsOf } from "./session-facts.js";
import { ShareLinks } from "./share-links.js";
import "./settings.css";

/** Arrow keys pass through the levels between, so none holds until it is applied. */
function Level({ session: { id, security_level, exit } }: { session: SessionInfo }): VNode {
  const [picked, setPicked] = useState<SecurityLevel>();
  const shown = picked ?? security_level;
  async function apply(): Promise<void> {
    await client.sessions.setSecurityLevel(id, shown);
    setPicked(undefined);
    toast(`The level is now ${shown}`);
  }
  if (exit || !may("operator")) {
    const held = LEVELS.find(({ level }) => level === security_level);
    return (
      <Panel title="Security level">
        <Row name={held?.label} about={held?.meaning} />
      </Panel>
    );
  }
  const action = (
    <Button
      kind={shown === security_level ? undefined : "primary"}
      disabled={shown === security_level}
      onClick={apply}
    >
      Apply
    </Button>
  );
  return (
    <Panel
      title="Security level"
      about="For what agents run, by its risk. The config's patterns come first."
      action={action}
    >
      <div role="radiogroup" aria-label="Security level">
        {LEVELS.map(({ level, label, meaning }) => (
          <div key={level} class="settings-row">
            <Field inline label={label} hint={meaning}>
              <input type="radio" name="level" checked={level === shown} onChange={() => setPicked(level)} />
            </Field>
          </div>
        ))}
      </div>
    </Panel>
  );
}

export function SessionSettings({ session, onClose }: { session: SessionInfo; onClose(): void }): VNode {
  return (
    <Dialog title={titleOf(session)} onClose={onClose}>
      <div class="card">
        <Facts facts={factsOf(session)} />
      </div>
      <Level session={session} />
      {may("owner") && <ShareLinks session={session} />}
    </Dialog>
  );
}
