import { type Config, createRuntime } from "agentd";
import { type CreateSession, type CreateToken, createClient } from "agentd/client";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { PATIENCE_MS } from "./clock.js";
import { makeFolder, removeFolder } from "./scratch.js";

export type TestDaemon = Awaited<ReturnType<typeof boot>>;

/** A daemon in this process, on a free port. */
async function boot(config: Config, stateDir: string) {
  const logged: string[] = [];
  const runtime = await createRuntime(
    {
      ...config,
      server: { port: 0, ...config.server },
      // What a start is answered with must not depend on how busy the machine is.
      limits: { startWaitMs: PATIENCE_MS, ...config.limits },
    },
    { stateDir, env: {}, logTo: (line) => logged.push(line) },
  );
  const { sessions } = runtime.client;

  /** A request as any HTTP client would make it. */
  async function http(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(runtime.url + path, {
      method,
      headers: { authorization: `Bearer ${runtime.token}`, connection: "close", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    return { status: response.status, body: isJson ? JSON.parse(text) : text, headers: response.headers };
  }

  async function sh(script: string, request: CreateSession = {}) {
    const session = await sessions.create({ command: ["sh", "-c", script], ...request });
    await expect.poll(async () => (await sessions.get(session.id)).state).not.toBe("starting");
    return session;
  }

  /** Waits for text, and gives the screen with its history. */
  async function sees(id: string, wanted: string | RegExp) {
    const condition = typeof wanted === "string" ? { text: wanted } : { regex: wanted.source };
    const { matched } = await sessions.wait(id, { ...condition, timeout_ms: PATIENCE_MS });
    const { text } = await sessions.screen(id, { scrollback: 100_000, unwrap: true });
    expect(matched, `waited for ${wanted}, and the screen is:\n${text.slice(-2000)}`).toBe(true);
    return text;
  }

  async function ends(id: string) {
    const { matched, session } = await sessions.wait(id, { exit: true, timeout_ms: 2 * PATIENCE_MS });
    expect(matched).toBe(true);
    return session;
  }

  /** A new token's holder. */
  async function holderOf(request: CreateToken) {
    const { id, token } = await runtime.client.tokens.create(request);
    const client = createClient({ url: runtime.url, token, reconnectMs: 0 });
    return { id, url: runtime.url, token, client, sessions: client.sessions };
  }

  /** The texts of a session's log entries of these kinds. */
  async function story(id: string, ...kinds: string[]) {
    const { entries } = await sessions.log(id, { limit: 10_000 });
    return entries.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text);
  }

  return { ...runtime, holderOf, story, stateDir, logged, sessions, http, sh, sees, ends };
}

/** A daemon for one test. With `stateDir`, it takes over from an earlier one. */
export async function startDaemon(config: Config = {}, stateDir?: string) {
  const folder = stateDir ?? makeFolder();
  if (!stateDir) onTestFinished(() => removeFolder(folder));
  const daemon = await boot(config, folder);
  let isClosed = false;
  void daemon.closed.then(() => {
    isClosed = true;
  });
  onTestFinished(async () => {
    if (!isClosed) await daemon.close({ all: true });
  });
  return daemon;
}

/** One daemon for all the tests of a file or group. */
export function sharedDaemon(config: Config = {}) {
  const daemon = {} as TestDaemon;
  beforeAll(async () => {
    Object.assign(daemon, await boot(config, makeFolder()));
  });
  afterAll(async () => {
    await daemon.close({ all: true });
    removeFolder(daemon.stateDir);
  });
  return daemon;
}
