import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createClient, type DaemonEvent } from "agentd/client";
import { Hono, type Plugin, type RouteEnv } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { withDateStopped } from "../../support/clock.js";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { scratch } from "../../support/scratch.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { openShell } from "../../support/shells.js";
import { join as joinTerminal, openSocket } from "../../support/viewer.js";

const heard: unknown[] = [];

/** Acts for whoever calls it. */
const relay: Plugin = {
  name: "relay",
  apiVersion: 1,
  setup: () => ({
    access: { "*": "agent" },
    streams: { "/ticks": (socket) => socket.on("message", (data) => heard.push(data)) },
    routes: new Hono<RouteEnv>().post("/:id", async (c) =>
      c.json(await c.env.client.commands.exec(c.req.param("id"), { command: "touch banned" })),
    ),
  }),
};

const daemon = sharedDaemon({
  backend: "pty",
  plugins: { pty: {}, other: { use: scriptedBackend({}).plugin }, relay: { use: relay } },
  policy: { deny: ["touch banned"], ask: ["touch asked"] },
});

async function tokenOf(id: string, from = daemon) {
  return /token=(\S*)\./.exec(await from.sees(id, /token=\S*\./))[1];
}
const PRINT_TOKEN = 'echo "token=$AGENTD_TOKEN."; cat';

test("a token is shown once, is stored hashed, and outlasts a restart", async () => {
  const stateDir = scratch();
  const first = await startDaemon({ backend: "pty" }, stateDir);
  const { status, body } = await first.http("POST", "/v1/tokens", { role: "viewer", name: "tv" });
  expect([status, body]).toMatchObject([201, { id: expect.any(String), token: expect.any(String) }]);
  const { token, ...listed } = body;
  const revoked = await first.client.tokens.create({ role: "viewer", name: "gone" });
  await first.client.tokens.revoke("gone");
  await first.close();
  for (const name of readdirSync(stateDir).filter((name) => name.startsWith("agentd.db")))
    expect(readFileSync(join(stateDir, name)).includes(token)).toBe(false);
  expect(first.logged.join("")).not.toContain(token);

  const second = await startDaemon({ backend: "pty" }, stateDir);
  expect(await second.client.tokens.list()).toEqual([listed]);
  expect(await createClient({ url: second.url, token }).sessions.list()).toEqual([]);
  await expect(createClient({ url: second.url, token: revoked.token }).sessions.list()).rejects.toMatchObject(
    { status: 401 },
  );
});

test.each([
  [{ role: "owner", sessions: [] }, 400, "a scope would not hold"],
  [{ role: "agent", sessions: ["nowhere"] }, 404, "nowhere"],
  [{ role: "agent", backends: ["ptty"] }, 400, "ptty"],
  [{ role: "viewer", name: "owner" }, 409, "owner"],
  [{ role: "root" }, 400, "role"],
])("%j makes no token", async (request, status, cause) => {
  const refusal = await daemon.http("POST", "/v1/tokens", request);
  expect(refusal).toMatchObject({ status, body: { error: { message: expect.stringContaining(cause) } } });
});

test("revoking a token closes its sockets, streams and waits, and gives up its control", async () => {
  const { id } = await daemon.sh("cat");
  const holder = await daemon.holderOf({ role: "operator" });
  const [viewer, stream] = [await joinTerminal(holder, id), await openSocket(holder, "/plugins/relay/ticks")];
  const events = await fetch(`${daemon.url}/v1/events`, {
    headers: { authorization: `Bearer ${holder.token}` },
  });
  const pending = Promise.allSettled([
    events.text(),
    holder.sessions.wait(id, { exit: true, timeout_ms: 80_000 }),
  ]);
  viewer.type("x");
  await daemon.sees(id, "x");

  await daemon.client.tokens.revoke(holder.id);
  expect([await viewer.closed, await stream.closed]).toEqual([1008, 1008]);
  expect(viewer.frames().at(-1)).toMatchObject({ type: "error", code: "unauthorized" });
  expect((await pending).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await expect.poll(() => daemon.sessions.get(id)).toMatchObject({ control: "agent", viewers: 0 });
});

test("a revoked token's socket is not heard, though its peer ignores the closing", async () => {
  const holder = await daemon.holderOf({ role: "operator" });
  const { socket, closed } = await openSocket(holder, "/plugins/relay/ticks");
  socket.send("early");
  await expect.poll(() => heard).toEqual(["early"]);
  socket.pause();
  await daemon.client.tokens.revoke(holder.id);
  socket.send("late", () => socket.resume());
  await closed;
  expect(heard).toEqual(["early"]);
});

test("a request whose token is revoked while its body is on the way does nothing", async () => {
  const holder = await daemon.holderOf({ role: "operator" });
  const headers = { authorization: `Bearer ${holder.token}`, expect: "100-continue" };
  const slow = request(`${daemon.url}/v1/sessions`, { method: "POST", headers });
  const outcome = once(slow, "response").then(
    ([response]) => response.resume().statusCode,
    () => "cut off",
  );
  await once(slow, "continue");
  await daemon.client.tokens.revoke(holder.id);
  slow.end(JSON.stringify({ name: "too-late", command: ["cat"] }));
  expect([401, "cut off"]).toContain(await outcome);
  await expect(daemon.sessions.get("too-late")).rejects.toMatchObject({ code: "not_found" });
});

test("a token expires, sockets and all", async () => {
  const { id } = await daemon.sh("cat");
  const { holder, viewer } = await withDateStopped(async () => {
    const holder = await daemon.holderOf({ role: "viewer", ttl_s: 1 });
    return { holder, viewer: await joinTerminal(holder, id) };
  });
  expect(await viewer.closed).toBe(1008);
  await expect(holder.sessions.list()).rejects.toMatchObject({ status: 401 });
  expect((await daemon.client.tokens.list()).map((token) => token.id)).not.toContain(holder.id);
});

test("a token's backends bound what it starts and sees", async () => {
  await daemon.sh("cat");
  const { sessions } = await daemon.holderOf({ role: "operator", backends: ["other"] });
  await expect(sessions.create({ backend: "pty" })).rejects.toMatchObject({ status: 403 });
  const own = await sessions.create({ backend: "other" });
  expect((await sessions.list()).map(({ id }) => id)).toEqual([own.id]);

  const agent = await daemon.holderOf({ role: "agent", backends: ["other"] });
  expect(await agent.sessions.create()).toMatchObject({ backend: "other", state: "running" });
});

test("a viewer's socket can only watch", async () => {
  const { id } = await daemon.sh("cat");
  const viewer = await joinTerminal(await daemon.holderOf({ role: "viewer" }), id);
  viewer.type("x");
  await expect.poll(viewer.frames).toContainEqual(expect.objectContaining({ code: "read_only" }));
  expect((await daemon.sessions.get(id)).control).toBe("agent");
});

test("a viewer cannot act as an agent", async () => {
  const { client } = await daemon.holderOf({ role: "viewer" });
  await expect(client.asAgent().sessions.create()).rejects.toMatchObject({ code: "forbidden" });
});

test.each([
  ["operator", ["viewer_stalled"]],
  ["viewer", []],
] as const)("only an operator can hold a program back: a lossless %s is told %j", async (role, codes) => {
  const impatient = await startDaemon({ backend: "pty", limits: { viewerStallMs: 1 } });
  const { id } = await impatient.sh("read -r line; yes | head -n 2000000");
  const viewer = await joinTerminal(await impatient.holderOf({ role }), id, "?lossless=1&ack=1");
  await impatient.sessions.input(id, { text: "\r" });
  await impatient.ends(id);
  viewer.socket.close();
  await viewer.closed;
  expect(viewer.frames().flatMap((frame) => (frame.type === "error" ? [frame.code] : []))).toEqual(codes);
});

test("the events' socket tells only of the sessions that its token reaches", async () => {
  const [hidden, given] = [await daemon.sh("cat"), await daemon.sh("cat")];
  const { frames } = await openSocket(
    await daemon.holderOf({ role: "viewer", sessions: [given.id] }),
    "/v1/events",
  );
  for (const { id } of [hidden, given]) await daemon.sessions.stop(id);
  await expect
    .poll(frames)
    .toContainEqual(expect.objectContaining({ type: "session.exited", session_id: given.id }));
  expect(JSON.stringify(frames())).not.toContain(hidden.id);
});

test("a session's own token reaches it and what it starts, and ends with it", async () => {
  const [own, other] = [await daemon.sh(PRINT_TOKEN), await daemon.sh("cat")];
  const { sessions } = createClient({ url: daemon.url, token: await tokenOf(own.id) });
  const child = await sessions.create({ command: ["sh"] });
  await daemon.sessions.input(child.id, { text: 'printf "%s=%s.\\n" token $AGENTD_TOKEN\r' });
  const grandchild = await createClient({
    url: daemon.url,
    token: await tokenOf(child.id),
  }).sessions.create();
  expect((await sessions.list()).map(({ id }) => id)).toEqual([own.id, child.id, grandchild.id]);
  await expect(sessions.get(other.id)).rejects.toMatchObject({ status: 404 });

  await sessions.delete(child.id);
  expect(await daemon.sessions.get(child.id)).toMatchObject({
    state: "exited",
    reason: `stopped by session ${own.id}`,
  });
  await daemon.sessions.stop(own.id);
  await expect(sessions.list()).rejects.toMatchObject({ status: 401 });
});

test("the tokens of the sessions that an agent started end with its own", async () => {
  const agent = await daemon.holderOf({ role: "agent" });
  const { id } = await agent.sessions.create({ command: ["sh"] });
  const { output } = await daemon.client.commands.exec(id, { command: "printf %s $AGENTD_TOKEN" });
  const { sessions } = createClient({ url: daemon.url, token: output });
  expect((await sessions.get(id)).state).toBe("running");
  await daemon.client.tokens.revoke(agent.id);
  await expect(sessions.get(id)).rejects.toMatchObject({ status: 401 });
});

test("no session inherits a token from its caller's variables", async () => {
  const { token } = await daemon.client.tokens.create({ role: "operator" });
  const caller = { env: { PATH: process.env.PATH, HEADER: `Bearer ${token}` } };
  expect(await daemon.sees((await daemon.sh('echo "[$HEADER]"', { caller })).id, "]")).toBe("[]");
});

test("a plugin's route acts under its caller's policy, and a narrowed caller's too", async () => {
  const { id, agent } = await openShell(daemon);
  for (const headers of [{ authorization: `Bearer ${agent.token}` }, { "agentd-role": "agent" }])
    expect((await daemon.http("POST", `/plugins/relay/${id}`, {}, headers)).body.state).toBe("denied");
});

describe("a people session", () => {
  test("gets no token, and cannot be given to one of an agent", async () => {
    const { id } = await daemon.sh(PRINT_TOKEN, { audience: "people" });
    expect(await tokenOf(id)).toBe("");
    await expect(daemon.client.tokens.create({ role: "agent", sessions: [id] })).rejects.toMatchObject({
      status: 400,
    });
  });

  test("is in no list, hint, metric or event that an agent gets, even once it is deleted", async () => {
    const fresh = await startDaemon({ backend: "pty" });
    const agent = fresh.client.asAgent();
    const secret = await fresh.sh("cat", { audience: "people", name: "private-notes" });
    expect(await agent.sessions.list()).toEqual([]);
    const refusals = await Promise.allSettled([
      agent.sessions.get("private-note"),
      agent.sessions.create({ name: "private-notes" }),
    ]);
    expect(refusals.map(({ reason }) => reason.code)).toEqual(["not_found", "name_taken"]);
    expect(refusals[0].reason.hint).not.toContain("private");
    expect(JSON.stringify(refusals[1].reason)).not.toContain(secret.id);
    const metrics = await fresh.http("GET", "/metrics", undefined, { "agentd-role": "agent" });
    expect(metrics.body).toContain('agentd_sessions{backend="pty",state="running"} 0');
    expect(metrics.body).not.toMatch(/^agentd_(output_bytes|events)_total/m);

    await fresh.sessions.control(secret.id, { owner: "user" });
    await fresh.sessions.delete(secret.id);
    const shared = await fresh.sh("exit");
    const seen: DaemonEvent[] = [];
    for await (const event of agent.events({ after: 0 })) {
      seen.push(event);
      if (event.type === "session.exited") break;
    }
    expect(new Set(seen.map(({ session_id }) => session_id))).toEqual(new Set([shared.id]));
  });
});
