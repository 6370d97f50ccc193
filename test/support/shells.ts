import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Client, type CommandInfo, type CreateSession, type Exec, hasEnded } from "agentd/client";
import type { Plugin } from "agentd/plugin";
import { expect } from "vitest";
import { PATIENCE_MS } from "./clock.js";
import type { TestDaemon } from "./daemon.js";
import { scratch } from "./scratch.js";

/** One caller's ways with one session. */
export function handsOn(client: Client, id: string) {
  const exec = (command: string, more: Partial<Exec> = {}) =>
    client.commands.exec(id, { command, wait_ms: PATIENCE_MS, ...more });
  const get = (command: CommandInfo) => client.commands.get(id, command.id);
  return {
    exec,
    get,
    /** Starts a command, and gives it once its output has this text. */
    start: async (command: string, printed = "", more: Partial<Exec> = {}) => {
      const started = await exec(command, { wait_ms: 0, ...more });
      await expect
        .poll(() => get(started))
        .toMatchObject({ state: "running", output: expect.stringContaining(printed) });
      return started;
    },
    ended: async (command: CommandInfo) => {
      await expect.poll(async () => hasEnded(await get(command))).toBe(true);
      return get(command);
    },
    type: (text: string) => client.sessions.input(id, { text }),
  };
}

/** A shell with a folder and a home of its own, and an agent that was given it. */
export async function openShell(
  daemon: TestDaemon,
  request: CreateSession = {},
  homeFiles: Record<string, string> = {},
) {
  const [folder, home] = [scratch(), scratch(homeFiles)];
  const { id } = await daemon.sessions.create({
    command: ["bash", "--norc"],
    cwd: folder,
    ...request,
    env: { HOME: home, PS1: "$ ", ENV: join(home, ".shrc"), HISTFILE: join(home, "history"), ...request.env },
  });
  await expect.poll(async () => (await daemon.sessions.get(id)).state).toBe("running");
  const holder = await daemon.holderOf({ role: "agent", name: "bot", sessions: [id] });
  return {
    id,
    folder,
    home,
    has: (name: string) => existsSync(join(folder, name)),
    ...handsOn(daemon.client, id),
    agent: { ...holder, ...handsOn(holder.client, id) },
  };
}

/** The pty backend as a stranger's would be: bytes in and out, with no signals and no view of the processes. */
export const bytesOnly: Plugin = {
  name: "bytes",
  apiVersion: 1,
  capabilities: { terminal_streaming: true, interactive: true, exit_status: true },
  setup: ({ backend }) => ({
    backend: {
      local: true,
      async start(launch, sink) {
        const process = await backend("pty").start(launch, sink);
        return {
          stop: () => process.stop(),
          write: (bytes) => process.write(bytes),
          release: () => process.release(),
        };
      },
    },
  }),
};
