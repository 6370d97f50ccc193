import type { Daemon } from "../contenders/daemon.js";
import { SIZE } from "../contenders/terminal.js";

export const BASH = ["bash", "--norc"];

/** Starts a shell, and gives a function that execs `true` in it, over HTTP and as an agent. */
export async function shellForExec({ client }: Daemon, command: string[], backend = "pty") {
  const { id } = await client.sessions.create({ backend, command, ...SIZE });
  return async () => {
    const { state, exit_code } = await client.asAgent().commands.exec(id, { command: "true" });
    if (state !== "done" || exit_code !== 0) throw new Error(`exec gave ${state}, ${exit_code}`);
  };
}
