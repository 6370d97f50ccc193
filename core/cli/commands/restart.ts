import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AgentdError, isAgentdError } from "../../api/errors.js";
import type { Client } from "../../client/index.js";
import { inspect } from "../../runtime/inspect.js";
import type { DaemonRecord, Invocation } from "../../store/daemon-record.js";
import { unusable } from "../../store/state-folder.js";
import { isDaemonNamed, isReplaced, localDaemon, stateDir } from "../connect.js";
import { lastInvocation } from "../last-invocation.js";
import { loadConfig } from "../load-config.js";
import { count, note, print, warn } from "../output.js";
import { checkPort } from "../port-check.js";
import { withProgress } from "../progress.js";
import { connectIfUp, connectOrStart, implicitInvocation } from "../start-daemon.js";
import { stopDaemon } from "./stop.js";

const SUPERVISOR_MS = 60_000;
const ROOM_BYTES = 512 * 1024;
const POLL_MS = 100;

/** A running daemon gets by on a full disk. A new one cannot start there, and what waits in memory would be lost. */
function checkRoom(): void {
  const path = join(stateDir, `room-${process.pid}`);
  try {
    writeFileSync(path, Buffer.alloc(ROOM_BYTES));
  } catch (cause) {
    throw unusable(stateDir, cause);
  } finally {
    if (existsSync(path)) rmSync(path);
  }
}

/** Throws whatever would keep a daemon from starting this way. */
async function rehearse(invocation: Invocation, running: DaemonRecord | undefined): Promise<void> {
  try {
    const config = await loadConfig(invocation);
    const { backend, plugins } = await inspect(config);
    if (typeof backend !== "string") throw backend;
    const { host, port } = config.settings.server;
    // The running daemon has its own port, so for that one only the address can be tried.
    await checkPort(host, port === Number(running && new URL(running.url).port) ? 0 : (port ?? 0));
    if (running) checkRoom();
    for (const { name, state, reason } of plugins)
      if (state === "failed") warn(`plugin "${name}" fails: ${reason}`);
  } catch (error) {
    if (running && isAgentdError(error))
      note("nothing was stopped: the daemon runs on with its old config. --force checks only the file");
    throw error;
  }
}

async function awaitSupervisor(old: DaemonRecord): Promise<Client> {
  for (const giveUpAt = Date.now() + SUPERVISOR_MS; Date.now() < giveUpAt; await sleep(POLL_MS)) {
    const client = isReplaced(old) && (await connectIfUp());
    if (client) return client;
  }
  throw new AgentdError(
    "cannot_start",
    "the daemon stopped, and its service manager has not started it again",
    {
      hint: "Look at the service's status and log. The sessions are still running.",
    },
  );
}

export async function restart(options: { config?: string; force?: boolean }): Promise<void> {
  const old = await connectIfUp();
  const running = old && localDaemon();
  if ((isDaemonNamed() && !running) || (running && !running.invocation)) {
    throw new AgentdError("invalid_request", "that daemon was not started by `agentd` on this state folder", {
      hint: "Restart it where and how it was started.",
    });
  }
  const invocation = lastInvocation(options.config) ?? implicitInvocation(options.config);
  if (running && invocation.supervised && invocation.config !== running.invocation?.config) {
    throw new AgentdError("invalid_request", "a service manager chooses this daemon's config", {
      hint: "Change it in the service's file.",
    });
  }
  if (!running && invocation.supervised) {
    throw new AgentdError(
      "invalid_request",
      "the last daemon was run by a service manager, and is not running",
      {
        hint: "Start the service. To run without it, use `agentd serve` or `agentd run`.",
      },
    );
  }
  await withProgress<unknown>("checking the config", () =>
    options.force ? loadConfig(invocation) : rehearse(invocation, running),
  );

  let client: Client;
  if (old && running && invocation.supervised) {
    await old.stopDaemon({ restart: true });
    client = await withProgress("waiting for the service manager", () => awaitSupervisor(running));
  } else {
    if (old) await stopDaemon(old, {});
    // From here on the daemon is the one of the state folder, at whichever port it gets.
    delete process.env.AGENTD_URL;
    client = await connectOrStart(invocation);
  }
  const live = (await client.sessions.list()).filter(({ exit }) => !exit);
  print(
    `agentd: ${old ? "restarted" : "started"} on ${(await client.daemon()).url}, with ${count(live.length, "live session")}`,
  );
  const { length: lost } = live.filter(({ state }) => state === "disconnected");
  if (lost > 0) note(`it has not reached ${lost} of them yet; \`agentd ls\` says why`);
}
