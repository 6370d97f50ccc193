import type { SessionInfo } from "agentd/client";
import { Bot, Laptop, Plus, Server, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { client } from "../state/client.js";
import { go, hrefOf } from "../state/route.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { type Tab, Tabs } from "../ui/tabs.js";
import { placeOf } from "./hosts.js";
import { openAnother } from "./open-shell.js";

function tabsOf(shells: readonly SessionInfo[]): Tab[] {
  const places = shells.map(placeOf);
  return shells.map((shell, index) => {
    const nth = places.slice(0, index + 1).filter((place) => place === places[index]).length;
    const icon = shell.parent ? Bot : shell.labels.host ? Server : Laptop;
    return { id: shell.id, icon, label: nth > 1 ? `${places[index]} (${nth})` : placeOf(shell) };
  });
}

export function ShellTabs({ shells, shown }: { shells: readonly SessionInfo[]; shown: SessionInfo }): VNode {
  const row = useRef<HTMLDivElement>(null);
  const [isClosing, setClosing] = useState(false);
  useEffect(() => {
    row.current
      ?.querySelector('[aria-selected="true"]')
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
    setClosing(false);
  }, [shown.id]);
  const remove = (): Promise<unknown> => client.sessions.delete(shown.id);
  const actions = (
    <>
      <Button onClick={() => setClosing(false)}>Cancel</Button>
      <Button kind="danger" onClick={remove}>
        Close shell
      </Button>
    </>
  );
  return (
    <div ref={row} class="tools-tabs">
      <Tabs
        label="Shells"
        tabs={tabsOf(shells)}
        selected={shown.id}
        onSelect={(id) => go(hrefOf("tools", id), { replace: true })}
      />
      <Button kind="quiet" icon={Plus} label="Open another shell here" onClick={() => openAnother(shown)} />
      <span class="spacer" />
      <Button
        kind="quiet"
        icon={X}
        label="Close this shell"
        onClick={shown.exit ? remove : () => setClosing(true)}
      />
      {isClosing && (
        <Dialog title="Close this shell?" onClose={() => setClosing(false)} actions={actions}>
          <p>What runs in it ends, and its screen and recording are removed.</p>
        </Dialog>
      )}
    </div>
  );
}
