/** Plants changes in copies of a snapshot, to show that breaks are found and additions are not taken for them. */

import { join } from "node:path";
import { expect, test } from "vitest";
import { COMPILER_MS, project, withCompiler } from "./compiler.js";
import { read } from "./manual.js";
import { typeBreaks } from "./type-breaks.js";
import { wireBreaks } from "./wire-breaks.js";

const frozen = (name: string) => read(`test/fixtures/surface/0.1.0/${name}`);

/** In the declaration that starts with `start`, the first `old` becomes `now`. With no `found`, that is no break. */
// biome-ignore format: a table
const TYPE_CHANGES: [start: string, old: string, now: string, found?: string][] = [
  ["export namespace agentd_client", "    hasEnded,\n", "", "agentd_client.hasEnded is gone"],
  ["export namespace agentd_plugin", "    Sink,\n", "", "agentd_plugin.Sink is gone"],
  ["type SessionInfo", "  viewers: number;\n", "", ".viewers is gone"],
  ["type SessionInfo", "backend: string", "backend?: string", ".backend may now be missing"],
  ["type SessionInfo", "created_by: string", "created_by: string | null", ".created_by may now be null"],
  ["type SessionInfo", '"disconnected" | ', "", 'has lost "disconnected"'],
  ["type CreateSession", "  hold_output?: boolean;\n", "", ".hold_output is gone"],
  ["type CreateSession", "profile?: string", "profile: string", ".profile is now required"],
  ["type CreateSession", "memory?: number | string", "memory?: number", ".memory has lost string"],
  ["type Config", "backend?: string", 'backend?: "pty"', ".backend has lost string"],
  ["type ErrorCode", '  | "name_taken"\n', "", 'has lost "name_taken"'],
  ["type ServerFrame", 'type: "warning"', 'type: "notice"', 'has lost object with type "warning"'],
  ["interface SessionsClient", "stop(id: string", "stop(id: string, why: string", ".stop(1) is now required"],
  ["interface Process ", "stop()", "flush(): void;\n  stop()", ".flush is now required"],
  ["interface Sink", "  connected(): void;\n", "", ".connected is gone"],
  ["interface DriverContext", "write(text: string)", "write(text: string, at: number)", ".write(1) is now required"],
  ["interface InProcessSession", "cwd: string", "cwd: string | undefined", ".cwd may now be undefined"],
  ["declare function createClient", "declare", "/** @experimental */\ndeclare", "createClient is gone"],
  ["type SessionInfo", "viewers: number", "viewers: number;\n  watchers: string[]"],
  ["type SessionInfo", '"disconnected"', '"disconnected" | "paused"'],
  ["type CreateSession", "hold_output?: boolean", "hold_output?: boolean | number;\n  gpu?: string"],
  ["type ServerFrame", "=", '= { type: "bell" }'],
  ["interface SessionsClient", "stop(id: string", "pause(id: string): void;\n  stop(id: string, why?: string"],
  ["interface Process ", "stop()", "flush?(): void;\n  stop()"],
  ["interface SetupContext", "readonly name", "readonly cacheDir: string;\n  readonly name"],
  ["interface Driver ", "signal: AbortSignal", "signal: AbortSignal, attempt: number"],
  ["declare function keyCommands", "pane: string", "pane: number"],
];

function changed(text: string, [start, old, now]: (typeof TYPE_CHANGES)[number]) {
  const at = text.indexOf(`\n${start}`);
  expect(text.slice(at, text.indexOf("\n\n", at + 1) + 1), start).toContain(old);
  return text.slice(0, at) + text.slice(at).replace(old, now);
}

test("each break of the types is found, and no addition is one", { timeout: COMPILER_MS }, () => {
  const text = frozen("types.d.ts");
  const breaks = TYPE_CHANGES.filter(([, , , found]) => found);
  const files = {
    "frozen.d.ts": text,
    "broken.d.ts": breaks.reduce(changed, text),
    "grown.d.ts": TYPE_CHANGES.filter((change) => !breaks.includes(change)).reduce(changed, text),
  };
  const folder = project(files);
  const [old, broken, grown] = Object.keys(files).map((name) => join(folder, name));
  withCompiler([old, broken, grown], (compiler) => {
    expect(typeBreaks(compiler, old, grown)).toEqual([]);
    const told = typeBreaks(compiler, old, broken).join("\n");
    for (const [, , , found] of breaks) expect.soft(told).toContain(found);
  });
});

const SCHEMAS = "openapi components schemas";
const EXEC = "openapi paths /v1/sessions/{id}/exec post";
const EXEC_BODY = `${EXEC} requestBody content application/json schema`;

/** What is at the path becomes the value, and undefined removes it. */
// biome-ignore format: a table
const WIRE_CHANGES: [path: string, value: unknown, found?: string][] = [
  ["openapi paths /v1/risk", undefined, "POST /v1/risk is gone"],
  [`${EXEC} x-role`, "operator", 'x-role has lost "agent"'],
  [`${EXEC} parameters 1`, undefined, "?Idempotency-Key is gone"],
  [`${EXEC_BODY} properties timeout_ms`, undefined, "body.timeout_ms is gone"],
  [`${EXEC_BODY} required`, ["command", "timeout_ms"], "body.timeout_ms is now required"],
  [`${EXEC_BODY} properties command maxLength`, 100, "body.command has another maxLength"],
  [`${EXEC_BODY} properties wait_ms default`, 1, "body.wait_ms has another default"],
  ["openapi paths /v1/sessions post responses 202", undefined, "202 is gone"],
  [`${SCHEMAS} Command properties truncated`, { type: ["boolean", "null"] }, "truncated may now be null"],
  [`${SCHEMAS} Command required`, ["id"], "output may now be missing"],
  [`${SCHEMAS} Risk properties level enum`, ["safe", "high", "dangerous"], 'has lost "moderate"'],
  [`${SCHEMAS} Event properties type enum`, ["reset"], 'has lost "session.exited"'],
  [`${SCHEMAS} ServerFrame oneOf 0`, undefined, 'has lost object with type "snapshot"'],
  [`${SCHEMAS} ClientFrame oneOf 1 properties bytes minimum`, 1, "bytes has another minimum"],
  [`${SCHEMAS} Error x-codes name_taken`, undefined, "errors.name_taken is gone"],
  [`${SCHEMAS} Error x-codes name_taken`, 400, "errors.name_taken has lost 409"],
  [`${SCHEMAS} SessionOptions.docker properties image`, undefined, "docker.image is gone"],
  ["extras plugin_errors worktree_kept", undefined, "errors.worktree_kept is gone"],
  ["extras metrics agentd_sessions", "gauge backend", "metrics.agentd_sessions has lost"],
  ["extras mcp_tools exec required", ["session", "command", "wait_ms"], "exec.wait_ms is now required"],
  ["extras config plugins.tmux properties historyLimit", undefined, "tmux.historyLimit is gone"],
  ["extras config plugins.tmux properties historyLimit default", 100, "tmux.historyLimit"],
  ["extras commands agentd properties -V", undefined, "agentd.-V is gone"],
  ["extras commands agentd required", ["--version"], "agentd.--version is now required"],
  ["extras config plugins.tmux properties colours", { type: "boolean" }],
  ["openapi paths /v1/new", { get: { responses: {} } }],
  [`${EXEC_BODY} properties shell`, { type: "string" }],
  [`${EXEC_BODY} properties command maxLength`, undefined],
  [`${SCHEMAS} Command properties pid`, { type: "integer" }],
  [`${SCHEMAS} Risk properties level enum 4`, "unrated"],
  [`${SCHEMAS} Error x-codes too_hot`, 503],
];

test.each(WIRE_CHANGES)("on the wire, %s becomes %j", (path, value, found) => {
  const [old, now] = [0, 1].map(() => ({
    openapi: JSON.parse(frozen("openapi.json")),
    extras: JSON.parse(frozen("extras.json")),
  }));
  const keys = path.split(" ");
  const last = keys.pop();
  const holder = keys.reduce((node, key) => node[key], now);
  if (value !== undefined) holder[last] = value;
  else if (Array.isArray(holder)) holder.splice(Number(last), 1);
  else delete holder[last];
  expect(now).not.toEqual(old);
  expect(wireBreaks(old, now).join("\n")).toEqual(found ? expect.stringContaining(found) : "");
});
