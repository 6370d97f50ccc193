import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onPath } from "../frame/missing.js";
import { manifestOf, versionOf } from "../frame/project.js";
import { noteVersion } from "../frame/report.js";
import type { Scope } from "../frame/scope.js";
import { cached } from "./peer-cache.js";
import { LOOPBACK, startPeerServer } from "./peer-server.js";
import { connect, type Dialect, type Relay, SIZE, whenReady } from "./terminal.js";

const VERSION = "3.2.0";
/** For any user but root, wetty would reach its program through ssh, which would slow it. */
const SKIP_SSH = "data:text/javascript,process.getuid=()=>0";

/** The packets of Socket.IO, inside those of Engine.IO. */
const [OPEN, PING, PONG, CONNECT, EVENT] = ["0", "2", "3", "40", "42"];
const event = (name: string, value: unknown) => EVENT + JSON.stringify([name, value]);

/** It gets agentd's node-pty, which needs no compiler. */
function installer(folder: string) {
  const manifest = { dependencies: { wetty: VERSION }, overrides: { "node-pty": versionOf("node-pty") } };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  return ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--loglevel=error"];
}

const decode: Dialect["decode"] = (message, _isBinary, reply) => {
  const packet = message.toString();
  if (packet.startsWith(OPEN)) reply(CONNECT);
  if (packet === PING) reply(PONG);
  if (!packet.startsWith(EVENT)) return undefined;
  const [name, text] = JSON.parse(packet.slice(EVENT.length));
  if (name === "login") reply(event("resize", SIZE));
  if (name !== "data") return undefined;
  reply(event("commit", text.length));
  return Buffer.from(text);
};

export async function startWetty(scope: Scope): Promise<Relay> {
  const recipe = { name: `wetty-${VERSION}`, program: "node_modules/.bin/wetty", installer };
  const main = realpathSync(onPath("wetty") ?? (await cached(scope, recipe)));
  noteVersion("wetty", manifestOf(join(main, "../..")).version);
  const { origin, load } = await startPeerServer(scope, (port, program) => [
    ...[process.execPath, "--import", SKIP_SSH, main],
    ...["--host", LOOPBACK, "--port", port, "--log-level", "error", "--command", program],
  ]);
  const url = `${origin}/socket.io/?EIO=4&transport=websocket`;
  return {
    open(scope, script) {
      load(script);
      return whenReady(connect(scope, { url, encode: (input) => event("input", input), decode }));
    },
  };
}
