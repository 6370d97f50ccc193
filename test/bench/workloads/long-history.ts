import { setImmediate as yieldToLoop } from "node:timers/promises";
import { createRuntime } from "agentd";
import { scriptedBackend } from "../../support/scripted-backend.js";
import type { Scope } from "../frame/scope.js";

const LINES_A_WRITE = 250;

/** A daemon in this process, since only a plugin can write log entries, with one session of this much history. */
export async function startWithHistory(scope: Scope, entries: number, lines: number) {
  const { config, started } = scriptedBackend(
    { terminal_streaming: true, interactive: true },
    { process: { write: async () => undefined, resize: () => undefined } },
  );
  const runtime = await createRuntime(
    { plugins: { ...config.plugins, web: {} }, server: { port: 0 } },
    { stateDir: scope.folder(), env: {}, logTo: () => undefined },
  );
  scope.onClose(() => runtime.close({ all: true }));

  const { id } = await runtime.client.sessions.create();
  const { sink } = started[0];
  for (let index = 0; index < entries; index++) {
    const text = `entry n${index}x: ${"the test of the session passed ".repeat(1 + (index % 8))}`;
    sink.log({ kind: ["message", "tool_call", "tool_result"][index % 3], text, data: { index } });
    if (index % 1000 === 0) await yieldToLoop();
  }
  for (let first = 0; first < lines; first += LINES_A_WRITE) {
    const line = (_: unknown, index: number) =>
      `\r\n\x1b[32mok\x1b[m ${"compiled ".repeat(6)}line ${first + index}.`;
    sink.output(Buffer.from(Array.from({ length: LINES_A_WRITE }, line).join("")));
    await yieldToLoop();
  }
  return { client: runtime.client, id };
}
