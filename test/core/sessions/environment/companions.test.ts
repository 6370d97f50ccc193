import { realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Plugin, type Prepare, z } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { startDaemon } from "../../../support/daemon.js";
import { variablesOf } from "../../../support/environments.js";
import { scratch } from "../../../support/scratch.js";
import { scriptedBackend } from "../../../support/scripted-backend.js";

const { PATH } = process.env;
const stepOf = (prepare: Prepare) => ({
  use: { name: "step", apiVersion: 1, setup: () => ({ prepare }) } satisfies Plugin,
});
const without = ({
  AGENTD_SESSION: _id,
  AGENTD_TOKEN: _token,
  AGENTD_URL: _url,
  LEASE: _lease,
  ...rest
}: Record<string, string>) => rest;

/** A step that moves the session, shims its PATH, and gives each terminal a lease. */
const moving = (cwd: string) =>
  stepOf({
    settings: z.strictObject({ scope: z.string() }),
    setUp: ({ settings, origin }) => ({
      cwd,
      details: { moved: "yes" },
      saved: `${settings.scope} from ${origin?.kind}`,
    }),
    variables: ({ id, env, saved }) => ({
      PATH: `/shims:${env.PATH}`,
      SCOPE: String(saved),
      LEASE: id,
      DROPPED: null,
    }),
    ownVariables: ["LEASE"],
  });

describe("a companion", () => {
  test("has its parent's folder and variables as they were resolved, and its own identity", async () => {
    const cwd = realpathSync(scratch({ ".env": "FILE=first" }));
    const daemon = await startDaemon({ plugins: { pty: {}, step: moving(cwd) } });
    const request = {
      env_files: [join(cwd, ".env")],
      env: { GIVEN: "1", DROPPED: "1" },
      with: { step: { scope: "one" } },
    };
    const parent = await variablesOf(daemon.client, { ...request, security_level: "elevated" });
    writeFileSync(join(cwd, ".env"), "FILE=second");
    const first = await variablesOf(daemon.client, {
      parent: parent.id,
      caller: { cwd: "/", env: { PATH, MINE: "1" } },
    });
    const second = await variablesOf(daemon.client, { parent: first.id });

    expect(parent).toMatchObject({
      cwd,
      details: { moved: "yes" },
      env: { PWD: cwd, FILE: "first", PATH: `/shims:${PATH}` },
    });
    for (const { id, env, ...companion } of [first, second]) {
      expect(companion).toMatchObject({
        parent: parent.id,
        cwd,
        env_drift: null,
        security_level: "elevated",
        warnings: [],
      });
      expect(without(env)).toEqual(without(parent.env));
      expect(env).toMatchObject({ AGENTD_SESSION: id, LEASE: id });
      expect(env.AGENTD_TOKEN).not.toBe(parent.env.AGENTD_TOKEN);
    }
    await daemon.sessions.stop(first.id);
    expect((await daemon.sessions.get(parent.id)).state).toBe("running");
  });

  test("is refused to whoever may not write to the parent", async () => {
    const daemon = await startDaemon({ plugins: { pty: {} } });
    const { id: parent } = await daemon.sh("cat");
    const hidden = await daemon.sh("cat", { audience: "people" });
    const codeFor = (client, request = {}) =>
      client.sessions.create({ parent, ...request }).then(
        ({ state }) => state,
        ({ code }) => code,
      );
    const holder = async (role, sessions) => (await daemon.holderOf({ role, sessions })).client;
    const agent = await holder("agent", [parent]);
    expect([
      await codeFor(await holder("viewer", [parent])),
      await codeFor(await holder("operator", [])),
      await codeFor(await holder("agent", [])),
      await codeFor(daemon.client.asAgent(), { parent: hidden.id }),
      await codeFor(daemon.client, { env: { PATH: "/mine" } }),
      await codeFor(agent),
      await daemon.sessions.control(parent, { owner: "user" }).then(() => codeFor(agent)),
      await daemon.sessions.stop(parent).then(() => codeFor(daemon.client)),
    ]).toEqual([
      "forbidden",
      "not_found",
      "not_found",
      "not_found",
      "invalid_request",
      "running",
      "user_has_control",
      "session_not_running",
    ]);
    expect((await daemon.sessions.create({ parent: hidden.id, audience: "shared" })).audience).toBe("people");
  });

  test("is resolved again after a restart, and names each variable that differs", async () => {
    const cwd = realpathSync(scratch({ ".env": "EDITED=first\nKEPT=1", key: "secret" }));
    const config = {
      plugins: { pty: {}, step: moving(cwd) },
      profiles: { dev: { env: { KEY: { file: join(cwd, "key") } } } },
    };
    const before = await startDaemon(config);
    const caller = { cwd, env: { PATH, LANG: "C.UTF-8", SAME: "1", OTHER: "then" } };
    const request = {
      caller,
      profile: "dev",
      env_files: [".env"],
      env: { GIVEN: "1", SAME_GIVEN: "2" },
      with: { step: { scope: "one" } },
    };
    const parent = await variablesOf(before.client, request);
    await before.close();
    writeFileSync(join(cwd, ".env"), "EDITED=second\nKEPT=1");

    const after = await startDaemon(config, before.stateDir);
    const now = { ...caller.env, OTHER: "now", SAME_GIVEN: "2", EXTRA: "1" };
    const companion = await variablesOf(after.client, { parent: parent.id, caller: { cwd, env: now } });
    expect(companion.env_drift).toEqual({ missing: ["GIVEN", "OTHER"], changed: ["EDITED"] });
    expect(companion.warnings).toEqual([expect.stringContaining("missing: GIVEN, OTHER; changed: EDITED")]);
    const { GIVEN: _given, OTHER: _other, ...kept } = without(parent.env);
    expect(without(companion.env)).toEqual({ ...kept, EDITED: "second" });
    await after.close();

    const bare = await startDaemon({ plugins: { pty: {} } }, before.stateDir);
    await expect(bare.sessions.create({ parent: parent.id })).rejects.toThrow('plugin named "step"');
  });

  test("starts from its parent's handle on a backend that is not local, if that can", async () => {
    const able = scriptedBackend({}, { process: { handle: { box: 7 } }, backend: { opensCompanions: true } });
    const { sessions } = await startDaemon({
      plugins: { able: { use: able.plugin }, unable: { use: scriptedBackend({}).plugin } },
    });
    await sessions.create({ parent: (await sessions.create({ cwd: "/srv", env: { A: "1" } })).id });
    expect(able.started[1].launch).toMatchObject({ parent: { box: 7 }, cwd: "/srv", env: { A: "1" } });
    const { id } = await sessions.create({ backend: "unable" });
    await expect(sessions.create({ parent: id })).rejects.toMatchObject({ code: "capability_missing" });
  });
});

describe("a prepare step", () => {
  test("cannot change the variables that it is shown, nor can a backend", async () => {
    const tampered = [];
    const tamper = (env) => tampered.push(Reflect.set(env, "A", "changed"));
    const backend = scriptedBackend({}, { backend: { local: true } });
    const step = stepOf({
      always: true,
      setUp: ({ env }) => void tamper(env),
      variables: () => ({ AGENTD_SESSION: "other" }),
    });
    const { sessions } = await startDaemon({ plugins: { ...backend.config.plugins, step } });
    const { id } = await sessions.create({ env: { A: "1" } });
    tamper(backend.started[0].launch.env);
    const companion = await sessions.create({ parent: id });
    expect(tampered).toEqual([false, false]);
    expect(backend.started[1].launch.env).toMatchObject({ A: "1", AGENTD_SESSION: companion.id });
  });

  test("is undone, in reverse, when a later step or the backend fails, or the start is stopped", async () => {
    const undone = [];
    const step = (name: string, setUp: Prepare["setUp"] = () => undefined) =>
      stepOf({ setUp, undo: () => void undone.push(name) });
    const failing = step("failing", ({ output }) => {
      output("npm ERR! 50%\r\x1b[31mno network\x1b[0m\n");
      throw new Error("the set-up failed");
    });
    const slow = step("slow", ({ abort, output }) => {
      output("installing\n");
      return new Promise((_, reject) => abort.addEventListener("abort", reject));
    });
    const daemon = await startDaemon({ plugins: { pty: {}, a: step("a"), b: step("b"), failing, slow } });
    await expect(daemon.sessions.create({ with: { failing: {}, b: {}, a: {} } })).rejects.toMatchObject({
      code: "prepare_failed",
      hint: "Its last output:\nno network",
    });
    await expect(daemon.sessions.create({ with: { a: {} }, command: ["no-such-program"] })).rejects.toThrow(
      "not found",
    );
    await expect(daemon.sessions.create({ with: { c: {} } })).rejects.toThrow("no configured plugin");
    expect(undone.splice(0)).toEqual(["b", "a", "a"]);

    const creating = daemon.sessions.create({ name: "slow", with: { a: {}, slow: {} } });
    await expect.poll(() => daemon.story("slow", "setup").catch(() => [])).toEqual(["installing"]);
    await daemon.sees("slow", "installing");
    await daemon.sessions.stop("slow");
    await creating;
    expect(undone).toEqual(["a"]);
  });

  test("passes to an agent's new sessions, and other settings need a person", async () => {
    const daemon = await startDaemon({ plugins: { pty: {}, step: moving(scratch()) } });
    const leader = await variablesOf(daemon.client, {
      with: { step: { scope: "one" } },
      env: { PAGER: "sh -c pager" },
    });
    const { sessions } = await daemon.holderOf({ role: "agent", sessions: [leader.id] });
    const child = await sessions.create({
      command: ["printenv", "SCOPE", "PAGER"],
      caller: { env: leader.env },
    });
    await daemon.sees(child.id, "one from child\nsh -c pager");
    expect((await sessions.create({ with: { step: { scope: "all" } } })).reason).toContain(
      "changes its settings for step",
    );
  });
});
