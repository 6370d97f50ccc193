import { CAPABILITIES, type PluginInfo } from "agentd/client";
import { Check, Minus, RefreshCw } from "lucide-preact";
import type { VNode } from "preact";
import { loadPlugins } from "../state/connection.js";
import { daemon, plugins } from "../state/store.js";
import { useLoad } from "../state/use-load.js";
import { Badge } from "../ui/badges.js";
import { Button } from "../ui/button.js";
import { count } from "../ui/format.js";
import { Failure, Loading } from "../ui/states.js";
import { Panel } from "./panel.js";

const TONES = { ready: "good", unavailable: "warn", failed: "bad" } as const;
const MEANINGS: Readonly<Record<string, string>> = CAPABILITIES;

function Endpoints({ routes, streams }: PluginInfo): VNode | null {
  const all = [...routes, ...streams.map((stream) => ({ ...stream, method: "WS" }))];
  if (all.length === 0) return null;
  return (
    <details>
      <summary>{count(all.length, "route")}</summary>
      <ul class="settings-routes">
        {all.map(({ method, path, access }) => (
          <li key={`${method} ${path}`}>
            <code class="muted">{method}</code>
            <code>{path}</code>
            <small>{access}</small>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Plugin({ plugin }: { plugin: PluginInfo }): VNode {
  const { name, state, reason, hint, detail, capabilities } = plugin;
  return (
    <section class="settings-row settings-plugin" aria-label={name}>
      <div class="settings-name">
        <h3>{name}</h3>
        <Badge tone={TONES[state]}>{state}</Badge>
        {name === daemon.value?.backend && <Badge tone="accent">default</Badge>}
        <small>{detail}</small>
      </div>
      {reason && <p>{reason}</p>}
      {hint && <small>{hint}</small>}
      {capabilities && (
        <ul class="settings-capabilities" aria-label="Capabilities">
          {Object.entries(capabilities).map(([capability, isHad]) => (
            <li key={capability} class={isHad ? "had" : undefined} title={MEANINGS[capability]}>
              {isHad ? <Check size={13} aria-hidden="true" /> : <Minus size={13} aria-hidden="true" />}
              <span class="for-readers">{isHad ? "has" : "lacks"} </span>
              {capability}
            </li>
          ))}
        </ul>
      )}
      <Endpoints {...plugin} />
    </section>
  );
}

export function Plugins(): VNode {
  const { error, reload } = useLoad("plugins", loadPlugins);
  if (plugins.value.length === 0)
    return error ? <Failure error={error} retry={reload} /> : <Loading what="the plugins" />;
  const backends = plugins.value.filter(({ capabilities }) => capabilities);
  const others = plugins.value.filter(({ capabilities }) => !capabilities);
  const check = (
    <Button icon={RefreshCw} onClick={loadPlugins}>
      Check again
    </Button>
  );
  const drawn = (plugin: PluginInfo): VNode => <Plugin key={plugin.name} plugin={plugin} />;
  return (
    <>
      <Panel title="Backends" about="Where sessions can run. The config lists them." action={check}>
        {backends.map(drawn)}
      </Panel>
      <Panel title="Other plugins">{others.map(drawn)}</Panel>
    </>
  );
}
