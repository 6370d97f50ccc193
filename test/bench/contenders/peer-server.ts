import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { environmentAt } from "../frame/project.js";
import { isRunning, type Scope } from "../frame/scope.js";

export const LOOPBACK = "127.0.0.1";

async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function isListening(port: number) {
  const socket = connect(port, LOOPBACK);
  return new Promise((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}

/**
 * Starts a server that runs one fixed program for each connection. It has no password,
 * so that program is a file which only the benchmark can change.
 */
export async function startPeerServer(scope: Scope, commandFor: (port: string, program: string) => string[]) {
  const home = scope.folder();
  const program = join(home, "program");
  const port = await freePort();
  const [file, ...args] = commandFor(String(port), program);
  const env = { ...environmentAt(home), NODE_ENV: "production" };
  const child = scope.spawn(file, args, { cwd: home, env, stdio: ["ignore", "ignore", "inherit"] });
  while (!(await isListening(port))) {
    if (!isRunning(child)) throw new Error(`${file} ended before it listened`);
    await sleep(20);
  }
  return {
    origin: `ws://${LOOPBACK}:${port}`,
    /** Sets what the next connection runs. Shells that are running keep the file that they opened. */
    load(script: string) {
      writeFileSync(`${program}.next`, `#!/bin/sh\n${script}\n`, { mode: 0o700 });
      renameSync(`${program}.next`, program);
    },
  };
}
