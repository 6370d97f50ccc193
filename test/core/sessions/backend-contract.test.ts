import { deferred, z } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { join, refusedSocket } from "../../support/viewer.js";

describe("a backend with only start, stop, output and exited", () => {
  test("gets a screen, waits, viewers and a recording from the core", async () => {
    const { config, started } = scriptedBackend({ terminal_streaming: true });
    const daemon = await startDaemon(config);
    const { id } = await daemon.sessions.create({ command: ["anything"] });
    const viewer = await join(daemon, id);
    started[0].sink.output(Buffer.from("hello"));
    started[0].sink.exited({ code: 3, signal: null });

    expect(await viewer.closed).toBe(1000);
    expect(String(viewer.live())).toBe("hello");
    expect(await daemon.sees(id, "hello")).toBe("hello");
    expect((await daemon.http("GET", `/v1/sessions/${id}/recording`)).body).toContain('"hello"');
    // It does not declare exit_status, so what it says of the status is not passed on.
    expect((await daemon.ends(id)).exit).toEqual({ code: null, signal: null });
  });

  test("answers 501 for what it cannot do", async () => {
    const daemon = await startDaemon(scriptedBackend({ terminal_streaming: true }).config);
    const { id } = await daemon.sessions.create();
    const { sessions } = daemon;
    const calls = [
      () => sessions.input(id, { text: "x" }),
      () => sessions.resize(id, { cols: 9, rows: 9 }),
      () => sessions.signal(id, "INT"),
      () => sessions.health(id),
    ];
    for (const call of calls)
      await expect(call()).rejects.toMatchObject({ status: 501, code: "capability_missing" });
  });

  test("that is not local gets none of the daemon's or the caller's variables, nor its URL", async () => {
    const { config, started } = scriptedBackend({});
    const { sessions } = await startDaemon(config);
    const { id, cwd } = await sessions.create({
      env: { A: "1" },
      caller: { cwd: "/here", env: { SECRET: "x" } },
    });
    expect(cwd).toBeNull();
    expect(started[0].launch.env).toEqual({
      A: "1",
      AGENTD_SESSION: id,
      TERM: "xterm-256color",
      COLORTERM: "truecolor",
    });
  });
});

describe("a backend that does not stream", () => {
  test("serves screen and wait by readScreen, and points the terminal socket and the recording to them", async () => {
    let screen = "before";
    const daemon = await startDaemon(
      scriptedBackend({}, { process: { readScreen: async () => screen } }).config,
    );
    const { id } = await daemon.sessions.create();
    const waiting = daemon.sessions.wait(id, { text: "after" });
    expect((await daemon.sessions.screen(id)).text).toBe("before");
    screen = "after";
    expect((await waiting).matched).toBe(true);

    const refusal = {
      status: 501,
      body: { error: { code: "capability_missing", hint: expect.stringContaining("screen") } },
    };
    expect(
      await refusedSocket(`${daemon.url}/v1/sessions/${id}/terminal`, {
        authorization: `Bearer ${daemon.token}`,
      }),
    ).toMatchObject(refusal);
    expect(await daemon.http("GET", `/v1/sessions/${id}/recording`)).toMatchObject(refusal);
  });
});

describe("a slow start", () => {
  function slowBackend() {
    const gate = deferred();
    const seen = { aborted: false, stopped: false };
    const scripted = scriptedBackend(
      { terminal_streaming: true },
      {
        backend: {
          async start({ abort }, sink) {
            sink.progress("pulling the image");
            await gate.promise;
            seen.aborted = abort.aborted;
            return {
              async stop() {
                seen.stopped = true;
                sink.exited({ code: null, signal: null });
              },
            };
          },
        },
      },
    );
    return { ...scripted, gate, seen };
  }

  test("answers 202 with its progress, and goes on", async () => {
    const { config, gate } = slowBackend();
    const daemon = await startDaemon({ ...config, limits: { startWaitMs: 200 } });
    const { status, body } = await daemon.http("POST", "/v1/sessions", {});
    expect([status, body.state, body.reason]).toEqual([202, "starting", "pulling the image"]);
    gate.resolve();
    await expect.poll(async () => (await daemon.sessions.get(body.id)).state).toBe("running");
  });

  test("that fails later ends the session with the cause", async () => {
    const { config, gate } = slowBackend();
    const daemon = await startDaemon({ ...config, limits: { startWaitMs: 200 } });
    const { id } = await daemon.sessions.create();
    gate.reject(new Error("no such image"));
    expect((await daemon.ends(id)).reason).toContain("no such image");
  });

  test("that is stopped is aborted, and its late process is stopped too", async () => {
    const { config, gate, seen } = slowBackend();
    const daemon = await startDaemon(config);
    const creating = daemon.sessions.create({ name: "slow" });
    await expect.poll(() => daemon.sessions.list()).toHaveLength(1);
    expect((await daemon.sessions.stop("slow")).state).toBe("exited");
    gate.resolve();
    await creating;
    expect(seen).toEqual({ aborted: true, stopped: true });
  });
});

describe("a session", () => {
  test("shows a lost link as disconnected, to viewers too, and not as an exit", async () => {
    const { config, started } = scriptedBackend({ terminal_streaming: true });
    const daemon = await startDaemon(config);
    const { id } = await daemon.sessions.create();
    const viewer = await join(daemon, id);
    started[0].sink.disconnected("the link dropped");
    expect(await daemon.sessions.get(id)).toMatchObject({
      state: "disconnected",
      reason: "the link dropped",
      exit: null,
    });
    started[0].sink.connected();
    await expect
      .poll(() => viewer.frames().slice(1))
      .toEqual([
        { type: "state", state: "disconnected", reason: "the link dropped" },
        { type: "state", state: "running" },
      ]);
  });

  test("keeps what its backend reported before the start had resolved", async () => {
    const sinks = [];
    const start = async (_launch, sink) => {
      sinks.push(sink);
      sink.disconnected("lost at once");
      return { stop: async () => undefined };
    };
    const daemon = await startDaemon(scriptedBackend({ exit_status: true }, { backend: { start } }).config);
    const { id, state, reason } = await daemon.sessions.create();
    expect([state, reason]).toEqual(["disconnected", "lost at once"]);
    sinks[0].exited({ signal: 15 });
    expect((await daemon.ends(id)).exit).toEqual({ code: null, signal: "SIGTERM" });
  });

  test("that is stopped during an outage, with no handle, has its process stopped when the link is back", async () => {
    let stops = 0;
    const stop = () => (++stops === 1 ? Promise.reject(new Error("down")) : Promise.resolve());
    const { config, started } = scriptedBackend({}, { process: { stop } });
    const { sessions } = await startDaemon(config);
    const { id } = await sessions.create();
    started[0].sink.disconnected("down");
    await sessions.stop(id);
    started[0].sink.connected();
    expect(stops).toBe(2);
  });

  test("whose handle cannot be stored is refused with the cause", async () => {
    const handle = {};
    handle.self = handle;
    const { config } = scriptedBackend(
      { persistence: true },
      { process: { handle }, backend: { recover: async () => undefined } },
    );
    await expect((await startDaemon(config)).sessions.create()).rejects.toThrow("cannot be stored as JSON");
  });

  test("has only the capabilities that its process keeps", async () => {
    const { config } = scriptedBackend(
      { interactive: true },
      { process: { capabilities: { interactive: false } } },
    );
    const { sessions, client } = await startDaemon(config);
    expect((await client.capabilities()).capabilities.interactive).toBe(true);
    expect((await sessions.create()).capabilities.interactive).toBe(false);
  });

  test("has its options checked by the backend's schema, which the OpenAPI document shows", async () => {
    const sessionOptions = z.object({
      image: z.string().default("base"),
      get inner() {
        return sessionOptions.optional();
      },
    });
    const { config, started } = scriptedBackend({}, { backend: { sessionOptions } });
    const daemon = await startDaemon(config);
    await expect(daemon.sessions.create({ options: { imgae: "x" } })).rejects.toMatchObject({
      message: "options.imgae: unknown key",
      hint: expect.stringContaining('"image"'),
    });
    await daemon.sessions.create();
    expect(started[0].launch.options).toEqual({ image: "base" });
    const { body } = await daemon.http("GET", "/v1/openapi.json");
    expect(body.components.schemas["SessionOptions.scripted"].properties.inner).toEqual({
      $ref: "#/components/schemas/SessionOptions.scripted",
    });
    expect(body.components.schemas["SessionOptions.scripted"].properties.image).toMatchObject({
      type: "string",
    });
  });

  test("refuses input past a bound while the program reads none", async () => {
    const daemon = await startDaemon(
      scriptedBackend({ interactive: true }, { process: { write: () => new Promise(() => undefined) } })
        .config,
    );
    const { id } = await daemon.sessions.create();
    const text = "x".repeat(6_000_000);
    const answers = await Promise.all(
      [1, 2, 3, 4].map(() => daemon.http("POST", `/v1/sessions/${id}/input`, { text })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429]);
  });
});
