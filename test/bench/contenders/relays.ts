import { available } from "../frame/measure.js";
import type { Scope } from "../frame/scope.js";
import { startDaemon } from "./daemon.js";
import { startNodePty } from "./node-pty.js";
import type { Relay } from "./terminal.js";
import { startTtyd } from "./ttyd.js";
import { startWetty } from "./wetty.js";

/** Starts every contender that relays a pty. */
export function startRelays(scope: Scope) {
  return available<Relay>(scope, {
    agentd: startDaemon,
    ttyd: startTtyd,
    wetty: startWetty,
    "node-pty": startNodePty,
  });
}
