import { expect, onTestFinished, test } from "vitest";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { connectModel, overHttp } from "./model.js";

const config = { backend: "pty", profiles: { docs: { labels: { team: "docs" } } } };
const daemon = sharedDaemon(config);

async function connect(...where: Parameters<typeof overHttp>) {
  const model = await connectModel(overHttp(...where));
  onTestFinished(() => model.client.close());
  return model;
}

function post(tag: string, message: object) {
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-session-id": tag,
  };
  return daemon.http("POST", "/plugins/mcp", { jsonrpc: "2.0", ...message }, headers);
}

test.each(["/plugins/mcp", "/plugins/mcp/", "/plugins/mcp/mcp"])("%s serves the tools", async (path) => {
  const { client } = await connect(daemon, path);
  expect((await client.listTools()).tools).not.toEqual([]);
  expect((await daemon.http("GET", path)).status).toBe(405);
});

test("a viewer's token and a wrong one are refused", async () => {
  const { token } = await daemon.client.tokens.create({ role: "viewer" });
  await expect(connect({ url: daemon.url, token })).rejects.toMatchObject({ code: 403 });
  await expect(connect({ url: daemon.url, token: "wrong" })).rejects.toMatchObject({ code: 401 });
});

test("an agent's token reaches only the sessions that it was given or started", async () => {
  const [given, other] = [await daemon.sh("cat"), await daemon.sh("cat")];
  const { token } = await daemon.client.tokens.create({ role: "agent", sessions: [given.id] });
  const model = await connect({ url: daemon.url, token });
  const started = await model.start({ command: ["cat"] });
  expect((await model.call("list_sessions")).match(/(?<=^- )\w+/gm)).toEqual([started, given.id]);
  expect(await model.refused("read_screen", { session: other.id })).toMatch(/^Error not_found: /);
});

test("a token that is scoped to a profile is told its name, and starts a session from it", async () => {
  const { token } = await daemon.client.tokens.create({ role: "agent", profiles: ["docs"] });
  const model = await connect({ url: daemon.url, token });
  expect(await model.refused("start_session", { profile: "" })).toMatch(/^Error forbidden: .*docs/s);
  const session = await model.start({ profile: "docs" });
  expect((await daemon.sessions.get(session)).labels).toEqual({ team: "docs" });
});

test("a cancellation ends that client's request, and not another's with the same id", async () => {
  const { id: session } = await daemon.sh("cat");
  const params = { name: "wait", arguments: { session, text: "at last" } };
  const [mine, theirs] = ["mine", "theirs"].map((tag) => post(tag, { id: 1, method: "tools/call", params }));
  // Repeated, as a cancellation that overtakes its request is ignored.
  const cancel = () => post("mine", { method: "notifications/cancelled", params: { requestId: 1 } });
  await expect
    .poll(() => Promise.race([mine, cancel().then(() => undefined)]))
    .toMatchObject({ status: 202 });

  await daemon.sessions.input(session, { text: "at last" });
  expect((await theirs).body.result.content[0].text).toMatch(/^Done waiting/);
});

test("a client carries on after the daemon's restart", async () => {
  const first = await startDaemon(config);
  const model = await connect(first);
  const session = await model.start({ command: ["cat"] });
  await first.close();
  await startDaemon({ ...config, server: { port: Number(new URL(first.url).port) } }, first.stateDir);
  expect(await model.call("wait", { session, started: true })).toContain("is running");
});
