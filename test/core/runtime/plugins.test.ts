import { createRuntime } from "agentd";
import { AgentdError, definePlugin, Hono, type Plugin, type RouteEnv, z } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { holdTimersOf } from "../../support/clock.js";
import { startDaemon } from "../../support/daemon.js";
import { scratch } from "../../support/scratch.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { openSocket } from "../../support/viewer.js";

const pluginWith = (setup: Plugin["setup"], more: Partial<Plugin> = {}) => ({
  use: { name: "test", apiVersion: 1, setup, ...more } as Plugin,
});
const stateOf = async (daemon, name: string) =>
  (await daemon.client.plugins()).find((plugin) => plugin.name === name);

describe("a plugin's routes and streams", () => {
  const example = definePlugin({
    name: "example",
    apiVersion: 1,
    options: z.object({ greeting: z.string().default("hello") }),
    setup: ({ options }) => ({
      routes: new Hono<RouteEnv>()
        .get("/", (c) => c.text("root"))
        .get("/greet/:name", (c) =>
          c.json({ text: `${options.greeting} ${c.req.param("name")}`, caller: c.env.caller }),
        )
        .get("/sessions", async (c) => c.json(await c.env.client.sessions.list()))
        .get("/open", async (c) => c.json(await c.env.client.sessions.list()))
        .post("/hook", async (c) => c.text(await c.req.text()))
        .post("/json", async (c) => c.json(await c.req.json()))
        .get("/throws-text", () => Promise.reject("text"))
        .get("/refuses", () => Promise.reject(new AgentdError("not_found", "no such thing")))
        .get("/breaks", () => Promise.reject(new Error("secret detail"))),
      streams: {
        "/echo/:tag": (socket, { params }) =>
          socket.on("message", (data) => socket.send(`${params.tag}:${data}`)),
        "/breaks": (socket) => socket.on("message", () => Promise.reject(new Error("secret detail"))),
        "/floods": (socket) => {
          for (let count = 0; count < 100; count++) socket.send(new Uint8Array(1_000_000));
        },
      },
      access: {
        "/open": "public",
        "POST /hook": { authenticate: async (request) => (await request.text()) === "signed" },
      },
    }),
  });
  const config = {
    plugins: { pty: {}, one: { use: example }, two: { use: example, options: { greeting: "hi" } } },
  };

  test("are mounted for each instance, with its own options and the caller", async () => {
    const daemon = await startDaemon(config);
    expect((await daemon.http("GET", "/plugins/one/greet/you")).body).toEqual({
      text: "hello you",
      caller: { id: "owner", name: "owner", role: "owner" },
    });
    expect((await daemon.http("GET", "/plugins/two/greet/you")).body.text).toBe("hi you");
    expect((await daemon.http("GET", "/plugins/one")).body).toBe("root");
    expect((await daemon.http("GET", "/plugins/one/sessions")).body).toEqual([]);
    const stream = await openSocket(daemon, "/plugins/two/echo/a");
    stream.socket.send("{}");
    stream.socket.removeAllListeners("message").on("message", (data) => stream.messages.push(data));
    await expect.poll(() => stream.messages.map(String)).toEqual(["a:{}"]);
  });

  test("need the operator role unless they say otherwise, which /v1/plugins shows", async () => {
    const daemon = await startDaemon(config);
    const anonymous = (method: string, path: string, body?: string) =>
      daemon.http(method, `/plugins/one${path}`, body, { authorization: "" });
    expect((await anonymous("GET", "/greet/you")).status).toBe(401);
    expect(await anonymous("POST", "/hook", "signed")).toMatchObject({ status: 200, body: "signed" });
    expect((await anonymous("POST", "/hook", "forged")).status).toBe(401);
    // The route is open, but its client has the caller's rights, which are none.
    expect((await anonymous("GET", "/open")).status).toBe(401);
    expect((await daemon.http("GET", "/plugins/one/open")).status).toBe(200);

    const { routes, streams } = await stateOf(daemon, "one");
    expect(routes).toContainEqual({ method: "GET", path: "/plugins/one/open", access: "public" });
    expect(routes).toContainEqual({ method: "POST", path: "/plugins/one/hook", access: "custom" });
    expect(streams).toContainEqual({ path: "/plugins/one/echo/:tag", access: "operator" });
  });

  test("fall under the rule for their method and path, else their path, else `*`", async () => {
    const ruled = pluginWith(() => ({
      routes: new Hono().on(["GET", "POST"], ["/a", "/b"], (c) => c.text("in")),
      access: { "*": "public", "/a": "owner", "GET /a": "viewer" },
    }));
    const daemon = await startDaemon({ plugins: { pty: {}, ruled } });
    const authorization = `Bearer ${(await daemon.holderOf({ role: "viewer" })).token}`;
    const statusOf = async (method: string, path: string, headers = { authorization }) =>
      (await daemon.http(method, `/plugins/ruled${path}`, undefined, headers)).status;
    expect([await statusOf("GET", "/a"), await statusOf("POST", "/a")]).toEqual([200, 403]);
    expect(await statusOf("POST", "/b", { authorization: "" })).toBe(200);
  });

  test("fail in the API's shape, with the details only in the log", async () => {
    const daemon = await startDaemon(config);
    expect(await daemon.http("GET", "/plugins/one/refuses")).toMatchObject({
      status: 404,
      body: { error: { message: "no such thing" } },
    });
    expect((await daemon.http("POST", "/plugins/one/json", "[1]")).body).toEqual([1]);
    expect((await daemon.http("POST", "/plugins/one/json", "{")).status).toBe(400);
    expect((await daemon.http("GET", "/plugins/one/throws-text")).body.error.code).toBe("internal");
    const broken = await daemon.http("GET", "/plugins/one/breaks");
    const stream = await openSocket(daemon, "/plugins/one/breaks");
    stream.socket.send("x");
    expect([broken.status, await stream.closed]).toEqual([500, 1011]);
    expect(JSON.stringify([broken.body, stream.messages])).not.toContain("secret detail");
    expect(daemon.logged.filter((line) => line.includes("secret detail"))).toHaveLength(2);
  });

  test("cannot queue without bound for a reader", async () => {
    const stream = await openSocket(await startDaemon(config), "/plugins/one/floods");
    expect(await stream.closed).toBe(1008);
    expect(stream.messages.length).toBeLessThan(30);
  });
});

describe("a plugin that fails", () => {
  const start = async () => ({ stop: async () => undefined });

  test.each([
    ["throws", pluginWith(() => Promise.reject(new Error("boom"))), "boom"],
    ["is of another version", pluginWith(() => ({}), { apiVersion: 2 }), "apiVersion is 2"],
    [
      "misspells a capability",
      pluginWith(() => ({ backend: { start } }), { capabilities: { interactve: true } }),
      'Did you mean "interactive"',
    ],
    ["misspells a part", pluginWith(() => ({ route: new Hono() })), 'Did you mean "routes"'],
    [
      "misspells the path of a rule",
      pluginWith(() => ({
        routes: new Hono().post("/erase", (c) => c.text("erased")),
        access: { "*": "public", "POST /earse": "owner" },
      })),
      'Did you mean "POST /erase"',
    ],
    [
      "declares what it lacks",
      pluginWith(() => ({ backend: { start } }), { capabilities: { persistence: true } }),
      "has no recover()",
    ],
    [
      "has what it does not declare",
      pluginWith(() => ({ backend: { start, recover: start } })),
      "does not declare persistence",
    ],
    [
      "declares capabilities with no backend",
      pluginWith(() => ({}), { capabilities: { pipes: true } }),
      "has no backend",
    ],
    [
      "builds on a backend that comes later",
      pluginWith(({ backend }) => ({ backend: backend("pty") })),
      "list it earlier",
    ],
  ])("because it %s is listed with the reason, and the rest work", async (_how, bad, reason) => {
    const daemon = await startDaemon({ plugins: { bad, pty: {} } });
    expect(await stateOf(daemon, "bad")).toMatchObject({
      state: "failed",
      reason: expect.stringContaining(reason),
    });
    await expect(daemon.sessions.create({ backend: "bad" })).rejects.toMatchObject({
      status: 503,
      code: "backend_unavailable",
    });
    expect((await daemon.sh("true")).backend).toBe("pty");
  });

  test("by hanging in setup is rolled back", async () => {
    const undone: string[] = [];
    const limit = holdTimersOf(10_000);
    const hangs = pluginWith(({ onClose }) => {
      onClose(() => undone.push("first"));
      onClose(() => undone.push("second"));
      setImmediate(limit.runOut);
      return new Promise(() => undefined);
    });
    const daemon = await startDaemon({ plugins: { hangs, pty: {} } });
    expect((await stateOf(daemon, "hangs")).reason).toContain("10 s");
    expect(undone).toEqual(["second", "first"]);
  });

  test("at its first start, with a process that lacks what it declared, has that process stopped", async () => {
    let isStopped = false;
    const stop = async () => {
      isStopped = true;
    };
    const daemon = await startDaemon(scriptedBackend({ interactive: true }, { process: { stop } }).config);
    await expect(daemon.sessions.create()).rejects.toMatchObject({
      status: 503,
      message: expect.stringContaining("no write()"),
    });
    expect([isStopped, (await stateOf(daemon, "scripted")).state]).toEqual([true, "failed"]);
  });

  test("stops the start if it is the chosen backend, and frees the state folder", async () => {
    const stateDir = scratch();
    const config = {
      backend: "bad",
      server: { port: 0 },
      plugins: { bad: pluginWith(() => Promise.reject(new Error("boom"))), pty: {} },
    };
    await expect(createRuntime(config, { stateDir, logTo: () => undefined })).rejects.toMatchObject({
      message: expect.stringMatching(/"bad" cannot run: boom/),
      hint: expect.stringContaining("Other backends: pty"),
    });
    await startDaemon({}, stateDir);
  });
});

describe("the runtime", () => {
  test("shuts down in reverse order, past a cleanup that throws", async () => {
    const order: string[] = [];
    const noting = pluginWith(({ name, onClose }) => {
      onClose(() => order.push(`${name}.1`));
      onClose(() => Promise.reject(new Error("cleanup failed")));
      onClose(() => order.push(`${name}.2`));
    });
    const scripted = scriptedBackend({}, { process: { stop: async () => void order.push("session") } });
    const daemon = await startDaemon({ plugins: { a: noting, ...scripted.config.plugins, b: noting } });
    await daemon.sessions.create();
    expect((await daemon.close()).ended).toHaveLength(1);
    expect(order).toEqual(["session", "b.2", "b.1", "a.2", "a.1"]);
    await expect(fetch(`${daemon.url}/health`)).rejects.toThrow();
  });

  test("lets a plugin build on another backend, observe sessions and add to their logs", async () => {
    const wrapper = pluginWith(
      ({ backend, sessions }) => {
        sessions.subscribe(
          ({ type, session_id }) =>
            type === "session.exited" && sessions.log(session_id, { kind: "audit", text: "seen" }),
        );
        const inner = backend("pty");
        return {
          backend: {
            local: true,
            async start(launch, sink) {
              const process = await inner.start(
                { ...launch, command: ["echo", "wrapped", ...launch.command] },
                sink,
              );
              return { stop: () => process.stop(), release: () => process.release() };
            },
          },
        };
      },
      { capabilities: () => ({ terminal_streaming: true }) },
    );
    const daemon = await startDaemon({ plugins: { pty: {}, wrapper } });
    const { id } = await daemon.sessions.create({ backend: "wrapper", command: ["x"] });
    await daemon.sees(id, "wrapped x");
    await expect.poll(async () => (await daemon.sessions.log(id, { kind: "audit" })).entries).toHaveLength(1);
  });

  test("shows an unavailable backend with the fix, and takes it once it is ready", async () => {
    let availability = { available: false, reason: "the engine is down", hint: "Start it." };
    const { config } = scriptedBackend({}, { backend: { probe: async () => availability } });
    const daemon = await startDaemon({ plugins: { pty: {}, ...config.plugins } });
    expect(await stateOf(daemon, "scripted")).toMatchObject({
      state: "unavailable",
      reason: "the engine is down",
      hint: "Start it.",
    });
    expect((await daemon.client.capabilities("scripted")).backend).toBe("scripted");
    await expect(daemon.sessions.create({ backend: "scripted" })).rejects.toMatchObject({
      status: 503,
      hint: "Start it.",
    });
    availability = { available: true };
    await expect.poll(async () => (await stateOf(daemon, "scripted")).state).toBe("ready");
    await daemon.sessions.create({ backend: "scripted" });
  });
});
