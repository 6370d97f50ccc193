import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CreateSession } from "agentd/client";
import { expect, onTestFailed } from "vitest";
import { PLATFORM } from "../../core/plugin/local/platform.js";
import { startDaemon } from "../support/daemon.js";
import { scratch } from "../support/scratch.js";

/** The folders of one run, and a daemon that can be restarted under it. */
export async function setStage() {
  const root = scratch();
  const [home, cwd, state] = [join(root, "home"), join(root, "work"), join(root, "state")];
  for (const folder of [home, cwd, state]) mkdirSync(folder);
  const cueFile = join(root, "cue");
  let seen = "";
  onTestFailed(() => console.error(seen));

  const stage = {
    root,
    home,
    cwd,
    daemon: await startDaemon({}, state),

    /** A request that gives the program these variables, and none of the test's. */
    request(agent: string, mode: CreateSession["mode"], env: Record<string, string> = {}): CreateSession {
      const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
      const caller = { cwd, env: { HOME: home, PATH, LANG: PLATFORM.utf8Locale, ...env } };
      return { agent, mode, caller, backend: "pty", cols: 100, rows: 30, security_level: "elevated" };
    },

    async restart(whileDown?: () => Promise<void>) {
      await stage.daemon.close();
      await whileDown?.();
      stage.daemon = await startDaemon({}, state);
    },

    /** Meets the tap or the stand-in, so that a replay stands where the recording stood. */
    async cue() {
      writeFileSync(cueFile, "");
      await expect.poll(() => existsSync(cueFile)).toBe(false);
    },

    /** Runs a test's steps. A failure shows the last session's log and screen. */
    async watch(steps: () => Promise<void>) {
      try {
        await steps();
      } catch (error) {
        seen = await describeSessions().catch((cause) => `No daemon could say more: ${cause}`);
        throw error;
      }
    },
  };

  async function describeSessions() {
    const { sessions } = stage.daemon;
    const told = [];
    for (const { id, state, reason, activity, activity_reason } of await sessions.list()) {
      const { entries } = await sessions.log(id, { limit: 10_000 });
      told.push(`${id}: ${state} (${reason}), ${activity} (${activity_reason})`);
      told.push(...entries.slice(-30).map(({ kind, text }) => `  ${kind}: ${text.slice(0, 300)}`));
      told.push((await sessions.screen(id)).text);
    }
    return told.join("\n");
  }

  return stage;
}

export type Stage = Awaited<ReturnType<typeof setStage>>;
