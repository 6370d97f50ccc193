import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { join as joinPath } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { join, refusedSocket } from "../../support/viewer.js";

const daemon = sharedDaemon({
  backend: "pty",
  server: { allowedHosts: ["box.test"], publicUrl: "https://agents.test/base" },
  limits: { bodySize: "64k", frameSize: "64k" },
});

/** `fetch` sets the Host and the framing by itself. */
async function raw(path: string, headers: Record<string, string>, chunks: string[] = []) {
  const outgoing = request(daemon.url + path, {
    agent: false,
    method: chunks.length > 0 ? "POST" : "GET",
    headers: { authorization: `Bearer ${daemon.token}`, ...headers },
  });
  for (const chunk of chunks) outgoing.write(chunk);
  const [response] = await once(outgoing.end(), "response");
  outgoing.on("error", () => undefined);
  return [response.statusCode, JSON.parse(Buffer.concat(await response.toArray()).toString()).error?.code];
}

describe("authentication", () => {
  test("is not needed for /health", async () => {
    expect(await (await fetch(`${daemon.url}/health`)).json()).toEqual({ status: "ok" });
  });

  test("is needed for every other route and stream, and for those that do not exist", async () => {
    const { paths } = (await daemon.http("GET", "/v1/openapi.json")).body;
    const documented = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => ({ method, path })),
    );
    const ofPlugins = (await daemon.client.plugins()).flatMap(({ routes, streams }) => [
      ...routes,
      ...streams,
    ]);
    const all = [
      ...documented,
      ...ofPlugins,
      { path: "/v1/nothing" },
      { path: "/plugins/pty/nothing" },
    ].filter(({ path }) => path !== "/health" && !path.startsWith("/plugins/web/"));
    expect(all.length).toBeGreaterThan(20);
    for (const { method = "GET", path } of all) {
      for (const authorization of ["", "Bearer wrong", `Basic ${daemon.token}`]) {
        const { status, body } = await daemon.http(
          method.toUpperCase(),
          `${path}?token=${daemon.token}`,
          undefined,
          { authorization },
        );
        expect([path, status, body.error.code]).toEqual([path, 401, "unauthorized"]);
      }
    }
  });

  test("keeps the state folder, the token and the store private", () => {
    const modeOf = (name: string) => (statSync(joinPath(daemon.stateDir, name)).mode & 0o777).toString(8);
    expect([".", "token", "agentd.db"].map(modeOf)).toEqual(["700", "600", "600"]);
  });
});

describe("Host and Origin", () => {
  test.each(["localhost:1", "127.0.0.1", "[::1]:7420", "BOX.test", "agents.test"])(
    "the Host %s is served",
    async (host) => {
      expect(await raw("/v1/sessions", { host })).toEqual([200, undefined]);
    },
  );

  test.each(["evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "192.0.2.1"])(
    "the Host %s is refused",
    async (host) => {
      expect(await raw("/health", { host })).toEqual([403, "bad_host"]);
    },
  );

  test("only the daemon's own pages may call it", async () => {
    for (const origin of [daemon.url, "https://agents.test"])
      expect(await raw("/v1/sessions", { origin })).toEqual([200, undefined]);
    for (const origin of ["https://evil.test", "null", "http://127.0.0.1:1"])
      expect(await raw("/v1/sessions", { origin })).toEqual([403, "bad_origin"]);
  });

  test("an upgrade meets the same checks", async () => {
    const { id } = await daemon.sh("cat");
    const authorization = `Bearer ${daemon.token}`;
    for (const path of [`/v1/sessions/${id}/terminal`, "/v1/events", `/plugins/pty/sessions/${id}/stats`]) {
      const codeFor = async (headers: Record<string, string>) =>
        (await refusedSocket(daemon.url + path, headers)).body.error.code;
      expect(await codeFor({})).toBe("unauthorized");
      expect(await codeFor({ authorization, origin: "https://evil.test" })).toBe("bad_origin");
      expect(await codeFor({ authorization, host: "evil.test" })).toBe("bad_host");
    }
    expect((await refusedSocket(`${daemon.url}/v1/sessions/none/terminal`, { authorization })).status).toBe(
      404,
    );
    expect((await refusedSocket(`${daemon.url}/v1/sessions`, { authorization })).status).toBe(400);
  });
});

describe("a bad request", () => {
  test.each([
    ["{", "not valid JSON"],
    ["[]", "expected object"],
    [{ comand: ["ls"] }, /comand: unknown key.*Did you mean "command"/],
    [{ command: "ls -l" }, "expected an argument list"],
    [{ command: [] }, "needs a program"],
    [{ command: ["a\0b"] }, "NUL"],
    [{ env: { "A=B": "x" } }, 'contain "="'],
    [{ cols: 100_000, rows: 0 }, /cols: too big.*1000.*rows: too small/],
    [{ network: "isolted" }, /Did you mean "isolated"/],
    [{ limits: { memory: "lots" } }, "a size such as"],
    [{ options: { image: "x" } }, "takes no options"],
    [{ backend: "ptty" }, /"ptty" is not configured.*Did you mean "pty"/],
  ])("%j is a 400 that says why", async (body, why) => {
    const answer = await daemon.http("POST", "/v1/sessions", body);
    expect(answer.status).toBe(400);
    expect(`${answer.body.error.message} ${answer.body.error.hint}`).toMatch(why);
  });

  test("with an unknown query key, or for a socket without an upgrade, is a 400 too", async () => {
    const { id } = await daemon.sh("cat");
    expect((await daemon.http("GET", "/v1/sessions?stat=running")).body.error.hint).toContain('"state"');
    expect((await daemon.http("GET", `/v1/sessions/${id}/terminal`)).body.error.message).toContain(
      "WebSocket",
    );
  });

  test("for an unknown route is a 404 in the same shape", async () => {
    expect(await raw("/nothing", {})).toEqual([404, "not_found"]);
  });
});

describe("limits", () => {
  test("a body that is too large is refused, whether or not it states its length", async () => {
    const piece = "x".repeat(40_000);
    expect(await raw("/v1/sessions", { "content-length": "80000" }, [piece, piece])).toEqual([
      413,
      "too_large",
    ]);
    expect(await raw("/v1/sessions", {}, [piece, piece])).toEqual([413, "too_large"]);
    expect(await raw("/v1/sessions", {}, ['{"command":', '["true"]}'])).toEqual([201, undefined]);
  });

  test("a frame that is too large closes that socket, and no other", async () => {
    const { id } = await daemon.sh("cat");
    const [greedy, other] = [await join(daemon, id), await join(daemon, id)];
    greedy.type("x".repeat(70_000));
    expect(await greedy.closed).toBe(1009);
    other.type("fine");
    expect(await daemon.sees(id, "fine")).toBe("fine");
  });

  test("live sessions are counted, and ended ones are not", async () => {
    const small = await startDaemon({ backend: "pty", limits: { sessions: 2 } });
    const create = () => small.http("POST", "/v1/sessions", { command: ["cat"] });
    const answers = await Promise.all([create(), create(), create()]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 429]);
    await small.sessions.stop((await small.sessions.list())[0].id);
    expect((await create()).status).toBe(201);
  });
});

test("a request that offers an upgrade to HTTP/2 is served as it is", async () => {
  const offer = {
    connection: "Upgrade, HTTP2-Settings",
    upgrade: "h2c",
    "http2-settings": "AA",
    "content-length": "20",
  };
  expect(await raw("/v1/sessions", offer, ['{"command":["true"]}'])).toEqual([201, undefined]);
  expect(await raw("/v1/sessions", offer, ['{"command":', '["true"]}'])).toEqual([201, undefined]);
});
