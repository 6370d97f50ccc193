import type { SessionInfo } from "agentd/client";
import { Laptop, type LucideIcon, Server } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLoad } from "../state/use-load.js";
import { Badge } from "../ui/badges.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { count, visible } from "../ui/format.js";
import { Failure, Loading } from "../ui/states.js";
import { type Host, hostListers, isOn, localHost, remoteHosts, THIS_MACHINE } from "./hosts.js";
import { liveShells, switchTo } from "./open-shell.js";

interface Choosing {
  readonly current: SessionInfo | undefined;
  onClose(): void;
}

function Choice({
  host,
  icon,
  note,
  current,
  onClose,
  children,
}: Choosing & { host: Host; icon: LucideIcon; note?: string; children?: ComponentChildren }): VNode {
  const open = liveShells().filter((shell) => isOn(shell, host)).length;
  return (
    <Button
      kind="quiet"
      class="tools-choice"
      icon={icon}
      pressed={current !== undefined && isOn(current, host)}
      onClick={() => switchTo(host).then(onClose)}
    >
      <span>
        {visible(host.name ?? THIS_MACHINE)}
        {note && <small>{visible(note)}</small>}
      </span>
      {open > 0 && <Badge>{count(open, "shell")}</Badge>}
      {children}
    </Button>
  );
}

function RemoteChoices({ backend, ...choosing }: Choosing & { backend: string }): VNode {
  const { value: hosts, error, reload } = useLoad(backend, (signal) => remoteHosts(backend, signal));
  if (error) return <Failure error={error} retry={reload} />;
  if (!hosts) return <Loading what={`the hosts of ${backend}`} />;
  return (
    <>
      <h3>{backend}</h3>
      {hosts.map((host) => (
        <Choice key={host.name} host={host} icon={Server} note={host.reason} {...choosing}>
          {host.reachable !== null && (
            <Badge tone={host.reachable ? "good" : "bad"}>
              {host.reachable ? "Reachable" : "Out of reach"}
            </Badge>
          )}
        </Choice>
      ))}
      {hosts.length === 0 && (
        <p class="muted">It has no host. List some in the config, or in your ssh config.</p>
      )}
    </>
  );
}

export function HostSwitcher(choosing: Choosing): VNode {
  const [local, listers] = [localHost(), hostListers()];
  return (
    <Dialog title="Switch host" onClose={choosing.onClose}>
      <div class="tools-choices">
        {local && <Choice host={local} icon={Laptop} note="Where the daemon runs" {...choosing} />}
        {listers.map((backend) => (
          <RemoteChoices key={backend} backend={backend} {...choosing} />
        ))}
        {listers.length === 0 && (
          <p class="muted">Configure the ssh plugin to reach other machines from here.</p>
        )}
      </div>
    </Dialog>
  );
}
