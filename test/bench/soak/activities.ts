import { on, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Daemon } from "../contenders/daemon.js";
import { IDLE_SCRIPT, openSocket, READY, whenReady } from "../contenders/terminal.js";
import type { Scope } from "../frame/scope.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { BASH, shellForExec } from "../workloads/exec-true.js";
import { Flood } from "../workloads/flood.js";
import { ECHO_SCRIPT, echoTimes } from "../workloads/keystrokes.js";
import { redraws } from "../workloads/redraws.js";

/** One go at something that users do. It checks its own result, and leaves nothing behind its scope. */
type Activity = (scope: Scope) => Promise<unknown>;

export type Activities = Record<string, Activity>;

/** Sessions that end in each way: deleted while watched, by themselves, and stopped after an exec. */
function churn(daemon: Daemon, backend: string): Activity {
  const { sessions, commands } = daemon.client;
  return async (scope) => {
    const watched = await daemon.create(IDLE_SCRIPT, backend);
    await whenReady(daemon.view(scope, watched));
    await sessions.delete(watched);

    const brief = await daemon.session(scope, `printf ${READY}; exit 3`, backend);
    const { session } = await sessions.wait(brief, { exit: true });
    if (session.exit?.code !== 3) throw new Error(`a session ended with ${JSON.stringify(session.exit)}`);
    await whenReady(daemon.view(scope, brief));

    const shell = await daemon.session(scope, `exec ${BASH.join(" ")}`, backend);
    const { output } = await commands.exec(shell, { command: "echo $((6 * 7))" });
    if (output.trim() !== "42") throw new Error(`exec gave ${JSON.stringify(output)}`);
    await sessions.stop(shell);
    await sessions.screen(shell);
  };
}

/** Viewers, a follower of events and a wait, which all come and go on one lasting session. */
async function reconnects(daemon: Daemon, backend: string): Promise<Activity> {
  const id = await daemon.create(ECHO_SCRIPT, backend);
  await daemon.client.sessions.wait(id, { text: READY });
  return async (scope) => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const calls = Promise.allSettled([
      daemon.client.events({ session: id, signal }).next(),
      daemon.client.sessions.wait(id, { text: "never shown" }, { signal }),
    ]);
    scope.onClose(() => {
      leaving.abort();
      return calls;
    });

    const polite = openSocket(scope, daemon.dialect(id, "readonly=1"));
    await once(polite, "message");
    polite.close();
    await once(polite, "close");

    const abrupt = daemon.view(scope, id);
    await abrupt.readOnce();
    await echoTimes(abrupt, 3);
  };
}

/** A viewer stops reading while another gets every byte. It then reads on, until it is sent `awaited`. */
function stall(daemon: Daemon, flood: Flood, query: string, awaited: string): Activity {
  return async (scope) => {
    const id = await daemon.session(scope, flood.script);
    const reader = await whenReady(daemon.view(scope, id));
    const stalled = openSocket(scope, daemon.dialect(id, query));
    await once(stalled, "message");
    stalled.pause();
    await flood.rate(reader);
    stalled.resume();
    for await (const [message, isBinary] of on(stalled, "message", {
      close: ["close"],
      signal: AbortSignal.timeout(60_000),
    })) {
      if (!isBinary && String(message).includes(awaited)) return;
    }
    throw new Error(`a stalled viewer was closed with no ${awaited}`);
  };
}

/** A lossless viewer holds a flood back, and the session is deleted under it. */
function abandon(daemon: Daemon, flood: Flood, backend: string): Activity {
  return async (scope) => {
    const id = await daemon.create(flood.unpromptedScript, backend);
    const stalled = openSocket(scope, daemon.dialect(id));
    await once(stalled, "message");
    stalled.pause();
    await sleep(1500);
    await daemon.client.sessions.delete(id);
  };
}

/** Floods of one lasting session, whose scrollback and recording therefore fill and turn over. */
async function floods(daemon: Daemon, flood: Flood, backend: string): Promise<Activity> {
  const id = await daemon.create(flood.script, backend);
  await daemon.client.sessions.wait(id, { text: READY });
  return async (scope) => {
    const viewer = daemon.view(scope, id);
    await viewer.readOnce();
    await flood.rate(viewer);
  };
}

/** Gives the phases of a cycle. The activities of a phase run side by side. */
export async function preparePhases(scope: Scope, daemon: Daemon, backends: string[]) {
  const mixed = new Flood(
    scope,
    Buffer.concat([redraws(300e3), Buffer.from("\x1b[?1049l"), colouredLog(1e6)]),
  );
  // It must overfill both the kernel's buffers and the daemon's queue.
  const large = new Flood(scope, colouredLog(20e6));
  const heavy: Activities = {
    "stalled lossy viewers": stall(daemon, large, "", "snapshot"),
    "stalled lossless viewers": stall(daemon, large, "lossless=1", "viewer_stalled"),
  };
  const light: Activities = {};
  for (const backend of backends) {
    heavy[`floods on ${backend}`] = await floods(daemon, mixed, backend);
    heavy[`abandoned floods on ${backend}`] = abandon(daemon, large, backend);
    light[`churn on ${backend}`] = churn(daemon, backend);
    light[`reconnects on ${backend}`] = await reconnects(daemon, backend);
    light[`execs on ${backend}`] = await shellForExec(daemon, BASH, backend);
  }
  // Floods take most of a small machine, so the others also get a phase without them, to come round often.
  return [{ ...heavy, ...light }, light];
}
