import type { TokenInfo } from "agentd/client";
import { Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { client } from "../state/client.js";
import { me } from "../state/store.js";
import { useLoad } from "../state/use-load.js";
import { Badge } from "../ui/badges.js";
import { Button } from "../ui/button.js";
import { Confirmation } from "../ui/confirmation.js";
import { visible } from "../ui/format.js";
import { Failure, Loading } from "../ui/states.js";
import { ago, expiryOf, isPast } from "../ui/time.js";
import { NewTokenDialog } from "./new-token.js";
import { Panel, Row } from "./panel.js";
import { scopeOf } from "./scope.js";

const KINDS = [
  { kind: "token", title: "Tokens", about: "For scripts, CI and agents that call the API." },
  { kind: "sign_in", title: "Sign-ins", about: "Browsers and phones. Revoke one that is lost." },
  {
    kind: "share",
    title: "Share links",
    about: "Each shows one session. Make one in that session's details.",
  },
] as const;

function Revoking({ token, onClose }: { token: TokenInfo; onClose(): void }): VNode {
  async function revoke(): Promise<void> {
    await client.tokens.revoke(token.id).finally(onClose);
  }
  return (
    <Confirmation title={`Revoke ${visible(token.name)}?`} onClose={onClose} verb="Revoke" onConfirm={revoke}>
      {token.id === me.value?.id
        ? "That is this browser's own sign-in, so you will be signed out."
        : "Whoever holds it is cut off at once. This cannot be undone."}
    </Confirmation>
  );
}

function TokenRow({ token, onRevoke }: { token: TokenInfo; onRevoke(): void }): VNode {
  const { id, name, role, created_at, created_by, expires_at } = token;
  const title = (
    <>
      {visible(name)}
      <Badge>{role}</Badge>
      {id === me.value?.id && <Badge tone="accent">This browser</Badge>}
    </>
  );
  const facts = [
    ...scopeOf(token),
    `made ${ago(created_at)} by ${visible(created_by)}`,
    expiryOf(expires_at),
  ];
  return (
    <Row name={title} about={facts.join(" · ")}>
      <Button kind="danger" label={`Revoke ${visible(name)}`} onClick={onRevoke}>
        Revoke
      </Button>
    </Row>
  );
}

export function Tokens(): VNode {
  const { value: tokens, error, reload } = useLoad("tokens", () => client.tokens.list());
  const [dialog, setDialog] = useState<"new" | TokenInfo>();
  function close(): void {
    setDialog(undefined);
    reload();
  }
  const create = (
    <Button icon={Plus} onClick={() => setDialog("new")}>
      New token
    </Button>
  );
  // The dialogs stand whatever becomes of the list: one may be showing a secret.
  return (
    <>
      {!tokens && (error ? <Failure error={error} retry={reload} /> : <Loading what="the tokens" />)}
      {tokens &&
        KINDS.map(({ kind, title, about }) => {
          const held = tokens.filter((token) => token.kind === kind && !isPast(token.expires_at)).reverse();
          return (
            <Panel key={kind} title={title} about={about} action={kind === "token" && create}>
              {held.map((token) => (
                <TokenRow key={token.id} token={token} onRevoke={() => setDialog(token)} />
              ))}
              {held.length === 0 && <p class="settings-row muted">None.</p>}
            </Panel>
          );
        })}
      {dialog === "new" ? (
        <NewTokenDialog onClose={close} />
      ) : (
        dialog && <Revoking token={dialog} onClose={close} />
      )}
    </>
  );
}
