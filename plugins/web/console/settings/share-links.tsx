import type { Link, SessionInfo } from "agentd/client";
import { Link2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { client } from "../state/client.js";
import { daemon } from "../state/store.js";
import { useLoad } from "../state/use-load.js";
import { Button } from "../ui/button.js";
import { visible } from "../ui/format.js";
import { Failure } from "../ui/states.js";
import { ago, DAY_S, expiryOf, HOUR_S, isPast, spanOf } from "../ui/time.js";
import { Panel, Row } from "./panel.js";
import { Secret } from "./secret.js";

const LIFETIMES_S = [HOUR_S / 4, HOUR_S, 8 * HOUR_S, DAY_S, 7 * DAY_S];

function reveal(row: Element | null): void {
  queueMicrotask(() => {
    row?.querySelector("input")?.focus();
    row?.scrollIntoView({ block: "nearest" });
  });
}

export function ShareLinks({ session: { id } }: { session: SessionInfo }): VNode {
  const { value: tokens = [], error, reload } = useLoad("tokens", () => client.tokens.list());
  const [ttl_s, setLifetime] = useState(HOUR_S);
  const [made, setMade] = useState<Link>();
  const links = tokens.filter(
    ({ kind, sessions, expires_at }) => kind === "share" && sessions?.includes(id) && !isPast(expires_at),
  );
  async function make(): Promise<void> {
    setMade(await client.tokens.shareLink({ session: id, ttl_s }));
    reload();
  }
  async function revoke(token: string): Promise<void> {
    await client.tokens.revoke(token).finally(reload);
    if (made?.token_id === token) setMade(undefined);
  }
  return (
    <Panel
      title="Share links"
      about="Anybody with one can watch this session, and read all that it has printed and logged."
    >
      <Row name="Lasts" labels="share-lifetime">
        <select
          id="share-lifetime"
          value={ttl_s}
          onChange={({ currentTarget }) => setLifetime(Number(currentTarget.value))}
        >
          {LIFETIMES_S.map((seconds) => (
            <option key={seconds} value={seconds}>
              {spanOf(seconds)}
            </option>
          ))}
        </select>
        <Button icon={Link2} onClick={make}>
          Make link
        </Button>
      </Row>
      {made && (
        <div class="settings-row settings-made" key={made.url} ref={reveal}>
          <Secret label="Share link" value={made.url} />
          <small role="status">
            It is shown only this once.
            {!daemon.value?.public_url &&
              " With no server.publicUrl in the config, it has the daemon's own address, which other machines may not reach."}
          </small>
        </div>
      )}
      {error !== undefined && <Failure error={error} retry={reload} />}
      {links.reverse().map((link) => (
        <Row
          key={link.id}
          name={`Link that ${expiryOf(link.expires_at)}`}
          about={`Made ${ago(link.created_at)} by ${visible(link.created_by)}`}
        >
          <Button kind="danger" onClick={() => revoke(link.id)}>
            Revoke
          </Button>
        </Row>
      ))}
    </Panel>
  );
}
