import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { InProcessAgent, InProcessSession } from "agentd/in-process";
import { expect, test } from "vitest";
import { newUser } from "../../support/cli.js";
import { sharedDaemon } from "../../support/daemon.js";

const WAIT = { wait_ms: 30_000 };
let deafSession: InProcessSession;

const agents: Record<string, InProcessAgent> = {
  async echo({ serve, print, log, addUsage, args, cwd, env }) {
    await print(`${args} in ${cwd} with ${env.GREETING}\nsecond line`);
    await serve(async ({ text, from, fromSession, signal }) => {
      if (text === "throw") throw new Error("it broke");
      if (text === "sleep") await sleep(60_000, undefined, { signal });
      log({ kind: "heard", text, data: { from } });
      addUsage({ input_tokens: text.length, output_tokens: 1 });
      return `${text} from ${fromSession ?? from}`;
    });
  },
  async lead({ client, print }) {
    const { id } = await client.sessions.create({ agent: "echo" });
    await print((await client.messages.send(id, { text: "hello", ...WAIT })).result);
    await print(`${(await client.sessions.list()).length} in reach`);
    return 7;
  },
  async single({ serve, signal }) {
    await serve(() => "only one", { count: 1 });
    await once(signal, "abort");
  },
  deaf(session) {
    deafSession = session;
    return new Promise<void>(() => undefined);
  },
  miscount: ({ addUsage }) => addUsage({ input_tokens: Number.NaN }),
};

const daemon = sharedDaemon({
  plugins: { pty: {}, "in-process": { options: { agents, stopGraceMs: 200 } } },
});
const send = (id: string, text: string, wait = WAIT) => daemon.client.messages.send(id, { text, ...wait });

test("an agent gets its surroundings and its messages in order, and answers, logs and counts", async () => {
  const request = { agent: "echo", args: ["a", "b"], cwd: daemon.stateDir, env: { GREETING: "hi" } };
  const { id, backend } = await daemon.sessions.create({ ...request, prompt: "one" });
  expect(backend).toBe("in-process");
  const answer = await send(id, "two\nlines");
  expect(answer).toMatchObject({ state: "done", result: `two\nlines from ${answer.from}` });
  expect(await daemon.story(id, "heard")).toEqual(["one", "two\nlines"]);
  expect(await daemon.sessions.usage(id)).toMatchObject({
    input_tokens: 12,
    output_tokens: 2,
    cost_usd: null,
  });
  expect(await daemon.sees(id, "lines from")).toContain(`a,b in ${daemon.stateDir} with hi\nsecond line\n`);
  expect(await daemon.sessions.get(id)).toMatchObject({ activity: "idle" });
  expect(await daemon.sessions.stop(id)).toMatchObject({ exit: { signal: "SIGTERM" } });
});

test("an agent leads others with its own session's token, and returns its exit code", async () => {
  await daemon.sessions.create({ agent: "echo" });
  const { id } = await daemon.sessions.create({ backend: "in-process", command: ["lead"] });
  expect((await daemon.ends(id)).exit.code).toBe(7);
  await daemon.sees(id, `hello from ${id}\n2 in reach`);
});

test("an interrupt aborts one turn, and the agent takes the next message", async () => {
  const { id } = await daemon.sessions.create({ agent: "echo" });
  const sleeping = await send(id, "sleep", { wait_ms: 0 });
  await daemon.sees(id, "> sleep");
  await daemon.sessions.interrupt(id);
  expect(await daemon.client.messages.get(id, sleeping.id, WAIT)).toMatchObject({ state: "interrupted" });
  expect(await send(id, "again")).toMatchObject({ state: "done" });
});

test("messages wait while an agent is not serving", async () => {
  const { id } = await daemon.sessions.create({ agent: "single" });
  const [first, second] = [await send(id, "one", { wait_ms: 0 }), await send(id, "two", { wait_ms: 0 })];
  expect(await daemon.client.messages.get(id, first.id, WAIT)).toMatchObject({ result: "only one" });
  expect(await daemon.client.messages.get(id, second.id, { wait_ms: 50 })).toMatchObject({ state: "queued" });
  expect(await daemon.sessions.get(id)).toMatchObject({ activity: "working" });
});

test("an agent that throws fails its own session, and no other", async () => {
  const [broken, sound, miscount] = await Promise.all(
    ["echo", "echo", "miscount"].map((agent) => daemon.sessions.create({ agent })),
  );
  expect(await send(broken.id, "throw")).toMatchObject({ state: "failed", reason: "it broke" });
  expect(await daemon.ends(broken.id)).toMatchObject({
    exit: { code: 1 },
    reason: "the agent threw: it broke",
  });
  expect((await daemon.ends(miscount.id)).reason).toContain("the usage is not valid");
  expect(await send(sound.id, "fine")).toMatchObject({ state: "done" });
});

test("an agent that ignores its signal is left behind, and what it does later goes nowhere", async () => {
  const { id } = await daemon.sessions.create({ agent: "deaf" });
  expect(await daemon.sessions.stop(id)).toMatchObject({ state: "exited", exit: { signal: "SIGKILL" } });
  expect(deafSession.signal.aborted).toBe(true);
  await deafSession.print("late");
  deafSession.log("late");
  deafSession.addUsage({ input_tokens: 1 });
  await deafSession.serve(() => "late");
  expect((await daemon.sessions.screen(id)).text).not.toContain("late");
  expect(await daemon.story(id, "notice")).toEqual([]);
  expect(await daemon.sessions.usage(id)).toMatchObject({ input_tokens: null });
});

test("an unknown agent is refused, with those that there are", async () => {
  await expect(
    daemon.sessions.create({ backend: "in-process", command: ["toString"] }),
  ).rejects.toMatchObject({
    hint: expect.stringContaining("echo, lead"),
  });
});

test("modules load from beside the config, and a stray error or a bad module harms only its own session", async () => {
  const modules = {
    stray: "./stray.ts",
    packaged: "a-package",
    missing: "./missing.ts",
    wrong: "./wrong.mjs",
  };
  const user = newUser({
    "conf/agentd.config.json": JSON.stringify({
      plugins: { "in-process": { options: { agents: modules } } },
    }),
    "conf/stray.ts": `import type { InProcessAgent } from "agentd/in-process";
      export default (({ serve }) => serve(({ text }) => {
        if (text === "timer") setTimeout(() => { throw new Error("in a timer"); });
        if (text === "promise") void Promise.reject(new Error("in a promise"));
      })) satisfies InProcessAgent;`,
    "conf/wrong.mjs": "export default 1;",
    "conf/node_modules/a-package/package.json": '{ "type": "module", "main": "main.js" }',
    "conf/node_modules/a-package/main.js": 'export default ({ serve }) => serve(() => "packaged");',
  });
  await user.serve(["--config", join(user.home, "conf/agentd.config.json")]);
  const { sessions, messages } = user.client();
  const bystander = await sessions.create({ agent: "packaged" });

  for (const prompt of ["timer", "promise"]) {
    const { id } = await sessions.create({ agent: "stray", prompt });
    expect((await sessions.wait(id, { exit: true })).session.reason).toBe(`the agent threw: in a ${prompt}`);
  }
  await expect(sessions.create({ agent: "missing" })).rejects.toThrow("does not load");
  await expect(sessions.create({ agent: "wrong" })).rejects.toThrow("is not a function");
  expect(await messages.send(bystander.id, { text: "hello", ...WAIT })).toMatchObject({ result: "packaged" });
});
