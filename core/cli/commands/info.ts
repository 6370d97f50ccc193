import { CAPABILITY_NAMES, type Capability } from "../../api/capabilities.js";
import type { DaemonInfo, PluginInfo } from "../../client/index.js";
import { note, paint, print, printable, printJson, type Style, warn } from "../output.js";
import { withProgress } from "../progress.js";
import { connectIfUp, implicitInvocation } from "../start-daemon.js";
import { type Cell, printTable } from "../table.js";

/** What each capability lets a user of the CLI do. */
const OFFERS: Record<Capability, string> = {
  terminal_streaming: "attach, recording",
  interactive: "send, and typing in attach",
  health_check: "the health route",
  resource_limits: "run --memory, --cpus, --pids",
  network_policy: "run --network",
  persistence: "sessions outlive stop and restart",
  exit_status: "the status of run and wait",
  pipes: "programs without a terminal",
};

const STATE_STYLES: Record<PluginInfo["state"], Style> = {
  ready: "green",
  unavailable: "yellow",
  failed: "red",
};

const SURVEYING = "trying each plugin";

interface Survey {
  readonly daemon: DaemonInfo | null;
  readonly backend: string;
  readonly plugins: PluginInfo[];
}

/** What the daemon has loaded; with none running, what the one that `agentd run` starts would load. */
async function survey(): Promise<Survey> {
  const client = await connectIfUp();
  if (client) {
    const [daemon, plugins] = await Promise.all([client.daemon(), client.plugins()]);
    return { daemon, backend: daemon.backend, plugins };
  }
  const [{ loadConfig }, { inspect }] = await Promise.all([
    import("../load-config.js"),
    import("../../runtime/inspect.js"),
  ]);
  const { backend, plugins } = await inspect(await loadConfig(implicitInvocation()));
  if (typeof backend !== "string") throw backend;
  note("no daemon is running; this is what `agentd run` would start");
  return { daemon: null, backend, plugins };
}

function whyNot({ reason, hint }: PluginInfo): string {
  return printable(`${reason}${hint ? `. ${hint}` : ""}`);
}

export async function info({ json }: { json?: boolean }): Promise<void> {
  const { daemon, backend, plugins } = await withProgress(SURVEYING, survey);
  const backends = plugins.filter(({ capabilities }) => capabilities);
  if (json) return printJson({ daemon, backend, backends });

  if (daemon)
    print(
      `agentd ${daemon.version} on ${daemon.url} (pid ${daemon.pid}), ${daemon.config_file ?? "no config file"}`,
    );
  print(`Default backend: ${backend}\n`);
  const has =
    (name: Capability) =>
    (plugin: PluginInfo): Cell =>
      plugin.capabilities?.[name] ? ["yes", "green"] : ["no", "dim"];
  printTable(
    ["CAPABILITY", ...backends.map(({ name }) => name), "GIVES YOU"],
    [
      ...CAPABILITY_NAMES.map((name): Cell[] => [name, ...backends.map(has(name)), [OFFERS[name], "dim"]]),
      ["state", ...backends.map(({ state }): Cell => [state, STATE_STYLES[state]]), ""],
    ],
  );
  for (const plugin of plugins.filter(({ state }) => state !== "ready"))
    print(`\n${plugin.name}: ${plugin.state}: ${whyNot(plugin)}`);
  for (const warning of daemon?.warnings ?? []) warn(warning);
}

export async function plugins({ json }: { json?: boolean }): Promise<void> {
  const found = (await withProgress(SURVEYING, survey)).plugins;
  if (json) return printJson({ plugins: found });
  for (const plugin of found) {
    const { name, state, detail, routes, streams } = plugin;
    print(
      `${paint("bold", name)}  ${paint(STATE_STYLES[state], state)}${detail ? `  ${printable(detail)}` : ""}`,
    );
    if (state !== "ready") print(`  ${whyNot(plugin)}`);
    for (const { method, path, access } of [
      ...routes,
      ...streams.map((stream) => ({ ...stream, method: "WS" })),
    ]) {
      print(`  ${method.padEnd(6)} ${printable(path)}  ${paint("dim", access)}`);
    }
  }
}
