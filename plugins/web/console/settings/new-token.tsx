import type { CreateToken, NewToken, Role } from "agentd/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { client } from "../state/client.js";
import { plugins, sessions } from "../state/store.js";
import { useLoad } from "../state/use-load.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Field } from "../ui/field.js";
import { titleOf, visible } from "../ui/format.js";
import { Refusal } from "../ui/refusal.js";
import { DAY_S, expiryOf, HOUR_S, spanOf } from "../ui/time.js";
import { Secret } from "./secret.js";

const ROLES: readonly { role: Role; meaning: string }[] = [
  { role: "viewer", meaning: "Watches, and nothing else." },
  { role: "agent", meaning: "Uses the shared sessions that it is given or starts, under policy." },
  { role: "operator", meaning: "Runs sessions, types, takes over and approves." },
  { role: "owner", meaning: "Does everything, which includes making tokens and stopping the daemon." },
];
const LIFETIMES_S = [HOUR_S, 8 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S, 90 * DAY_S, 365 * DAY_S];

function Scope({
  title,
  otherwise,
  choices,
  chosen = [],
  onChoose,
}: {
  title: string;
  /** What holds while none is chosen. */
  otherwise: string;
  choices: readonly (readonly [value: string, words: string])[];
  chosen: readonly string[] | undefined;
  onChoose(chosen: string[] | undefined): void;
}): VNode | null {
  if (choices.length === 0) return null;
  function toggle(value: string): void {
    const next = chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value];
    onChoose(next.length > 0 ? next : undefined);
  }
  return (
    <fieldset class="settings-scope">
      <legend>
        {title} <small>{chosen.length > 0 ? `only the ${chosen.length} ticked` : otherwise}</small>
      </legend>
      <div>
        {choices.map(([value, words]) => (
          <Field key={value} inline label={words}>
            <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
          </Field>
        ))}
      </div>
    </fieldset>
  );
}

function Scopes({ asked, ask }: { asked: CreateToken; ask(changes: Partial<CreateToken>): void }): VNode {
  const profiles = useLoad("profiles", () => client.profiles());
  const reachable = [...sessions.value.values()].filter(
    ({ id, exit }) => !exit || asked.sessions?.includes(id),
  );
  return (
    <>
      <Scope
        title="Sessions"
        otherwise={
          asked.role === "agent"
            ? "only those that it starts, unless you tick some"
            : "all, unless you tick some"
        }
        choices={reachable.map((session) => [session.id, titleOf(session)])}
        chosen={asked.sessions}
        onChoose={(chosen) => ask({ sessions: chosen })}
      />
      <Scope
        title="Backends"
        otherwise="all, unless you tick some"
        choices={plugins.value.filter(({ capabilities }) => capabilities).map(({ name }) => [name, name])}
        chosen={asked.backends}
        onChoose={(chosen) => ask({ backends: chosen })}
      />
      <Scope
        title="Profiles"
        otherwise="any or none, unless you tick some"
        choices={profiles.value?.map(({ name }) => [name, name]) ?? []}
        chosen={asked.profiles}
        onChoose={(chosen) => ask({ profiles: chosen })}
      />
      <Refusal error={profiles.error} />
    </>
  );
}

function Made({ made, onClose }: { made: NewToken; onClose(): void }): VNode {
  return (
    <Dialog
      title={`Token ${visible(made.name)}`}
      onClose={onClose}
      actions={<Button onClick={onClose}>Done</Button>}
    >
      <p>Copy it now: it is shown only this once. It {expiryOf(made.expires_at)}.</p>
      <Secret label="Secret" value={made.token} />
      <small>
        Give it as <code>AGENTD_TOKEN</code>, or in the header <code>Authorization: Bearer</code>.
      </small>
    </Dialog>
  );
}

export function NewTokenDialog({ onClose }: { onClose(): void }): VNode {
  const [asked, setAsked] = useState<CreateToken>({ role: "viewer", ttl_s: 30 * DAY_S });
  const [outcome, setOutcome] = useState<{ made?: NewToken; refusal?: unknown; isPending?: true }>({});
  if (outcome.made) return <Made made={outcome.made} onClose={onClose} />;
  const ask = (changes: Partial<CreateToken>): void => setAsked({ ...asked, ...changes });
  const { role, name, ttl_s } = asked;
  function create(): void {
    if (outcome.isPending) return;
    setOutcome({ isPending: true });
    client.tokens
      .create({ ...(role === "owner" ? { role, ttl_s } : asked), name: name?.trim() || undefined })
      .then(
        (made) => setOutcome({ made }),
        (refusal: unknown) => setOutcome({ refusal }),
      );
  }
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button kind="primary" type="submit">
        Make token
      </Button>
    </>
  );
  return (
    <Dialog title="New token" onClose={onClose} onSubmit={create} actions={actions}>
      <Field label="Name" hint="What logs call its holder.">
        <input
          autofocus
          autocomplete="off"
          value={name ?? ""}
          onInput={({ currentTarget }) => ask({ name: currentTarget.value })}
        />
      </Field>
      <Field label="Role" hint={ROLES.find((each) => each.role === role)?.meaning}>
        <select
          value={role}
          onChange={({ currentTarget }) => ask({ role: ROLES[currentTarget.selectedIndex]?.role ?? role })}
        >
          {ROLES.map((each) => (
            <option key={each.role}>{each.role}</option>
          ))}
        </select>
      </Field>
      <Field label="Lifetime">
        <select
          value={ttl_s ?? ""}
          onChange={({ currentTarget }) => ask({ ttl_s: Number(currentTarget.value) || undefined })}
        >
          {LIFETIMES_S.map((seconds) => (
            <option key={seconds} value={seconds}>
              {spanOf(seconds)}
            </option>
          ))}
          <option value="">Until it is revoked</option>
        </select>
      </Field>
      {role !== "owner" && <Scopes asked={asked} ask={ask} />}
      <Refusal error={outcome.refusal} />
    </Dialog>
  );
}
