import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { createClient, hasRole } from "agentd/client";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { startDaemon } from "../../support/daemon.js";
import { ROOT, scratch } from "../../support/scratch.js";

const runModule = (flags: string[], script: string, env = {}) =>
  promisify(execFile)(process.execPath, [...flags, "--input-type=module", "-e", script], {
    cwd: ROOT,
    env: { ...process.env, ...env },
  });

test("the browser's transport makes requests with fetch, and throws refusals alike", async () => {
  const { url, token } = await startDaemon({ backend: "pty" });
  const script = `import { createClient } from "agentd/client";
    const { fetch } = globalThis;
    globalThis.fetch = (...args) => (console.log("fetch"), fetch(...args));
    const client = createClient(${JSON.stringify({ url, token })});
    console.log((await client.capabilities()).backend, await client.sessions.get("none").catch((error) => error.code));`;
  expect((await runModule(["--conditions=browser"], script)).stdout).toBe("fetch\nfetch\npty not_found\n");
});

test("a program that embeds the daemon exits by itself once it has closed it", async () => {
  const script = `import { createRuntime } from "agentd";
    const runtime = await createRuntime({ server: { port: 0 }, log: { level: "silent" } });
    const { id } = await runtime.client.sessions.create({ command: ["sh", "-c", "echo hi; cat"] });
    console.log((await runtime.client.sessions.wait(id, { regex: "hi" })).matched);
    await runtime.close({ all: true });`;
  expect((await runModule([], script, { AGENTD_HOME: scratch() })).stdout).toBe("true\n");
});

test("a daemon that never answered is an error at once, with no retries", async () => {
  const daemon = await startDaemon({ backend: "pty" });
  await daemon.close();
  const client = createClient({ url: daemon.url, reconnectMs: 3_600_000 });
  await expect(client.sessions.list()).rejects.toMatchObject({
    code: "daemon_unreachable",
    message: expect.stringContaining(daemon.url),
  });
});

test("a wait, an attachment and the events all carry on across a restart", async () => {
  const first = await startDaemon({ backend: "pty" });
  const client = createClient({ url: first.url, token: first.token });
  const { id } = await first.sh("read -r line; echo got $line; exit 6");
  const frames: string[] = [];
  const attachment = await client.sessions.attach(id, {
    onOutput() {},
    onFrame: ({ type }) => frames.push(type),
  });
  const waiting = client.sessions.wait(id, { text: "got it" });
  const following = (async () => {
    const ids = [];
    for await (const event of client.events({ after: 0 }))
      if (ids.push(event.id) && event.type === "session.exited") return ids;
  })();
  await expect.poll(() => frames).toEqual(["snapshot"]);

  await first.close();
  await startDaemon({ backend: "pty" }, first.stateDir);
  await expect.poll(() => frames).toEqual(["snapshot", "snapshot"]);
  await attachment.write("it\r");
  expect(await attachment.done).toEqual({ code: 6, signal: null });
  expect((await waiting).matched).toBe(true);
  const ids = await following;
  expect(ids).toEqual(ids.map((_, index) => index + 1));
});

test("what a later daemon adds is passed on, and changes nothing else", async () => {
  const frames = [
    { type: "bell" },
    { type: "exit", code: 3, signal: null, core_dumped: false },
    { type: "statistics", bytes: 0 },
  ];
  const event = { id: 1, type: "session.paused", by: "someone" };
  const server = createServer((request, response) => {
    if (request.url === "/v1/events")
      response.write(`id: 1\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    else response.writeHead(423).end('{"error": {"code": "locked", "message": "it is locked", "until": 5}}');
  });
  new WebSocketServer({ server }).on("connection", (socket) => {
    for (const frame of frames) socket.send(JSON.stringify(frame));
    socket.close(1000);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const client = createClient({ url: `http://127.0.0.1:${server.address().port}` });

  const seen = [];
  const attachment = await client.sessions.attach("any", {
    onOutput() {},
    onFrame: (frame) => seen.push(frame),
  });
  expect(await attachment.done).toMatchObject({ code: 3, signal: null });
  expect(seen).toEqual(frames);
  expect((await client.events().next()).value).toEqual(event);
  await expect(client.sessions.get("any")).rejects.toMatchObject({ code: "locked", status: 423 });
  expect(hasRole("auditor", "viewer")).toBe(false);
});

test("a token is taken as its file has it, with the newline", async () => {
  const { url, token } = await startDaemon({ backend: "pty" });
  expect(await createClient({ url, token: `${token}\n` }).sessions.list()).toEqual([]);
});
