import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { DEFAULT_PORT } from "../../../config/schema.js";
import { isAgentdError, messageOf } from "../../api/errors.js";
import type { Client, PluginInfo } from "../../client/index.js";
import { type Inspection, inspect } from "../../runtime/inspect.js";
import type { Invocation } from "../../store/daemon-record.js";
import { configWarnings } from "../config-warnings.js";
import { localDaemon, stateDir } from "../connect.js";
import { lastInvocation } from "../last-invocation.js";
import { loadConfig } from "../load-config.js";
import { paint, print, printable, printJson, type Style } from "../output.js";
import { checkPort } from "../port-check.js";
import { withProgress } from "../progress.js";
import { connectIfUp, implicitInvocation } from "../start-daemon.js";

/** `fail` means that sessions cannot run; `warn`, that something is missing which they can do without. */
interface Finding {
  readonly check: string;
  readonly status: "ok" | "warn" | "fail";
  readonly message: string;
  readonly hint?: string;
}

const STYLES: Record<Finding["status"], Style> = { ok: "green", warn: "yellow", fail: "red" };

function finding(check: string, status: Finding["status"], error: unknown, hint?: string): Finding {
  return { check, status, message: messageOf(error), hint: isAgentdError(error) ? error.hint : hint };
}

function nodeVersion(): Finding {
  const { node } = process.versions;
  const [major = 0, minor = 0] = node.split(".").map(Number);
  return (major === 20 && minor >= 19) || (major === 22 && minor >= 3) || major > 22
    ? finding("node", "ok", node)
    : finding("node", "fail", `${node} is not supported`, "Install Node.js 22.3 or later, or 20.19.");
}

function stateFolder(): Finding {
  let existing = stateDir;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    accessSync(`${existing}/`, constants.W_OK | constants.X_OK);
    return finding("state", "ok", stateDir);
  } catch (error) {
    return finding(
      "state",
      "fail",
      `${stateDir}: ${messageOf(error)}`,
      "Set AGENTD_HOME to a folder that you can write to.",
    );
  }
}

function pluginFinding({ name, state, reason, hint, detail }: PluginInfo): Finding {
  return state === "ready"
    ? finding(name, "ok", detail ?? "ready")
    : finding(name, "warn", `${state}: ${reason}`, hint);
}

async function ofDaemon(client: Client): Promise<Finding[]> {
  const { url, pid, version, warnings } = await client.daemon();
  const lost = await client.sessions.list({ state: "disconnected" });
  return [
    finding("daemon", "ok", `${version} on ${url} (pid ${pid})`),
    ...warnings.map((warning) => finding("daemon", "warn", warning, "Make room on the state folder's disk.")),
    ...lost.map(({ id, reason }) => finding("session", "warn", `${id} is disconnected: ${reason}`)),
  ];
}

/** A daemon keeps the config and the PATH that it started with. */
async function staleness(client: Client, fresh: Inspection): Promise<Finding[]> {
  const describe = (backend: unknown, plugins: PluginInfo[]): string =>
    `the default ${backend}, with ${plugins.map(({ name, state }) => `${name} ${state}`).join(", ")}`;
  const running = describe((await client.daemon()).backend, await client.plugins());
  if (typeof fresh.backend !== "string" || running === describe(fresh.backend, fresh.plugins)) return [];
  return [
    finding(
      "daemon",
      "warn",
      `the running daemon differs: it has ${running}`,
      "`agentd restart` applies the above, and keeps the sessions.",
    ),
  ];
}

async function ofConfig(invocation: Invocation, client: Client | undefined): Promise<Finding[]> {
  const config = await loadConfig(invocation);
  const inspection = await inspect(config);
  const { backend, plugins } = inspection;
  const findings = [
    finding("config", "ok", config.file ?? "no file, so the default plugins load; `agentd init` writes one"),
    ...plugins.map(pluginFinding),
    typeof backend === "string"
      ? finding("backend", "ok", `the default is ${backend}`)
      : finding("backend", "fail", backend),
  ];
  if (client) return [...findings, ...(localDaemon() ? await staleness(client, inspection) : [])];
  // A daemon that `agentd run` starts moves to a free port, unless one is configured.
  const { host, port } = config.settings.server;
  await checkPort(host, port ?? DEFAULT_PORT).catch((error: unknown) =>
    findings.push(finding("port", port ? "fail" : "warn", error)),
  );
  return findings;
}

async function examine(config: string | undefined): Promise<Finding[]> {
  const findings = [nodeVersion(), stateFolder()];
  let client: Client | undefined;
  try {
    client = await connectIfUp();
    findings.push(
      ...(client
        ? await ofDaemon(client)
        : [finding("daemon", "ok", "not running; `agentd run` starts one")]),
    );
  } catch (error) {
    findings.push(finding("daemon", "fail", error));
  }
  try {
    // Like an implicit start, this runs no config from the current folder unless it is asked to.
    const local = client && localDaemon();
    const invocation = (local && lastInvocation(config)) || implicitInvocation(config);
    findings.push(...(await ofConfig(invocation, client)));
    const warnings = local && !config ? await configWarnings(local) : [];
    findings.push(...warnings.map((warning) => finding("config", "warn", warning)));
  } catch (error) {
    findings.push(finding("config", "fail", error));
  }
  return findings;
}

function printFindings(findings: readonly Finding[]): void {
  const width = Math.max(...findings.map(({ check }) => check.length));
  for (const { check, status, message, hint } of findings) {
    const lines = [...message.split("\n"), ...(hint ? [hint] : [])].map(printable);
    print(
      `${paint(STYLES[status], status.padEnd(4))}  ${check.padEnd(width)}  ${lines.join(`\n${" ".repeat(width + 8)}`)}`,
    );
  }
}

export async function doctor({ config, json }: { config?: string; json?: boolean }): Promise<number> {
  const findings = await withProgress("trying each plugin", () => examine(config));
  if (json) printJson({ findings });
  else printFindings(findings);
  return findings.some(({ status }) => status === "fail") ? 1 : 0;
}
