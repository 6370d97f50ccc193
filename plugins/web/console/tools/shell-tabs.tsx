import type { SessionInfo } from "agentd/client";
import { Bot, Laptop, Plus, Server, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { client } from "../state/client.js";
import { go, hrefOf } from "../state/route.js";
import { Button } from "../ui/button.js";
import { Confirmation } from "../ui/confirmation.js";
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
  const [isClosing, setClosing] = useState(false);
  useEffect(() => setClosing(false), [shown.id]);
  const remove = (): Promise<unknown> => client.sessions.delete(shown.id);
  return (
    <div class="tools-tabs">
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
        <Confirmation
          title="Close this shell?"
          onClose={() => setClosing(false)}
          verb="Close shell"
          onConfirm={remove}
        >
          What runs in it ends, and its screen and recording are removed.
        </Confirmation>
      )}
    </div>
  );
}
