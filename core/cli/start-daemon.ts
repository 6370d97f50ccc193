import { spawn } from "node:child_process";
import { closeSync, openSync, renameSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { namedConfig } from "../../config/find.js";
import { AgentdError, type ErrorBody, isAgentdError } from "../api/errors.js";
import type { Client } from "../client/index.js";
import type { Invocation } from "../store/daemon-record.js";
import { prepareStateFolder } from "../store/state-folder.js";
import { connect, isDaemonNamed, localDaemon, stateDir, tryConnect } from "./connect.js";
import { warn } from "./output.js";
import { withProgress } from "./progress.js";

/** What a daemon in the background tells the command that started it. */
export type StartReport = { notices: string[]; error?: undefined } | { error: ErrorBody };

const MAIN = fileURLToPath(new URL("./main.js", import.meta.url));
const LARGEST_LOG = 8 * 1024 * 1024;
const ANSWER_MS = 10_000;
const CONTENDED_MS = 60_000;
const POLL_MS = 100;

const daemonLogPath: string = join(stateDir, "daemon.log");

/** How a client starts a daemon. The config's path is made absolute, as the daemon does not run in this folder. */
export function implicitInvocation(config = process.env.AGENTD_CONFIG): Invocation {
  const cwd = statSync(homedir(), { throwIfNoEntry: false })?.isDirectory() ? homedir() : "/";
  return { cwd, implicit: true, config: config ? resolve(config) : undefined };
}

function openLog(): number {
  prepareStateFolder(stateDir);
  if ((statSync(daemonLogPath, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_LOG)
    renameSync(daemonLogPath, `${daemonLogPath}.1`);
  return openSync(daemonLogPath, "a", 0o600);
}

/** Starts a daemon in the background, and resolves once it listens. Its own error is thrown here. */
async function startDaemon({ cwd, implicit, supervised: _supervised, ...flags }: Invocation): Promise<void> {
  const args = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag}=${value}`,
  );
  const log = openLog();
  const child = spawn(process.execPath, [MAIN, "serve", ...args, ...(implicit ? ["--implicit"] : [])], {
    cwd,
    env: { ...process.env, AGENTD_HOME: stateDir },
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  const report = await new Promise<StartReport>((settle, fail) => {
    const hint = `Its log is ${daemonLogPath}.`;
    child.once("message", settle).once("error", fail);
    child.once("disconnect", () =>
      fail(new AgentdError("cannot_start", "the daemon ended while it was starting", { hint })),
    );
  });
  child.unref();
  if (child.connected) child.disconnect();
  if (report.error) throw new AgentdError(report.error.code, report.error.message, report.error);
  for (const notice of report.notices) warn(notice);
}

/** A client of the daemon, if one answers. */
export async function connectIfUp(): Promise<Client | undefined> {
  const signal = AbortSignal.timeout(ANSWER_MS);
  try {
    const ask = async (): Promise<unknown> => tryConnect(0)?.request("GET", "/health", { signal });
    return (await withProgress("waiting for the daemon's answer", ask)) ? connect() : undefined;
  } catch (error) {
    if (signal.aborted) {
      const pid = localDaemon()?.pid;
      throw new AgentdError("daemon_unreachable", `the daemon gave no answer within ${ANSWER_MS / 1000} s`, {
        hint: pid
          ? `It may be stopped or stuck. \`kill -KILL ${pid}\` ends it and spares its sessions; then run \`agentd restart\`.`
          : undefined,
      });
    }
    if (isAgentdError(error) && error.code === "daemon_unreachable" && !isDaemonNamed()) return undefined;
    throw error;
  }
}

/** Several commands may do this at once, and all get the one daemon. */
async function startOrJoin(invocation: Invocation): Promise<Client> {
  // The daemon is given it as a flag, and could not say that it came from the variable.
  const { AGENTD_CONFIG: named } = process.env;
  if (named && resolve(named) === invocation.config) namedConfig(named, "AGENTD_CONFIG");
  for (const giveUpAt = Date.now() + CONTENDED_MS; ; ) {
    try {
      await startDaemon(invocation);
      return connect();
    } catch (error) {
      // The daemon that holds the folder is still starting, or is on its way out.
      if (!isAgentdError(error) || error.code !== "already_running" || Date.now() > giveUpAt) throw error;
    }
    await sleep(POLL_MS);
    const client = await connectIfUp();
    if (client) return client;
  }
}

/** A client of the daemon, which is started if none runs. */
export async function connectOrStart(invocation: Invocation = implicitInvocation()): Promise<Client> {
  return (await connectIfUp()) ?? withProgress("starting the daemon", () => startOrJoin(invocation));
}
