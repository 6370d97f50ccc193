import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { startPuppet, withPuppets } from "../../../support/agents/puppet.js";
import { startDaemon } from "../../../support/daemon.js";
import { filesWith, variablesOf } from "../../../support/environments.js";
import { has } from "../../../support/programs.js";
import { scratch } from "../../../support/scratch.js";

const PTY = { plugins: { pty: {} } };
const { PATH } = process.env;

test("variables come from the caller, the profile, env files and the request, each over the last", async () => {
  const cwd = scratch({
    "profile.env": "\ufeffexport C=profile file\r\nD=profile file\r\nE=profile file\r\n",
    "mine.env": Buffer.from('\ufeffD="request file, $B"\nE=request file', "utf16le"),
  });
  const env = { B: "profile", C: "profile", GONE: null, SHELL: "/bin/cat" };
  const daemon = await startDaemon({
    ...PTY,
    profiles: { dev: { env, env_files: [join(cwd, "profile.env")] } },
  });
  const caller = { cwd, env: { PATH, A: "caller", B: "caller", GONE: "caller" } };
  const session = await variablesOf(daemon.client, {
    caller,
    profile: "dev",
    env_files: ["mine.env"],
    env: { E: "request" },
  });
  expect(session.env).toMatchObject({
    A: "caller",
    B: "profile",
    C: "profile file",
    D: "request file, profile",
    E: "request",
  });
  expect(session.env).not.toHaveProperty("GONE");
  expect(await daemon.sessions.create({ profile: "dev", cwd: "~" })).toMatchObject({
    command: ["/bin/cat"],
    cwd: homedir(),
  });
});

test("a profile gives the fields that a request leaves out", async () => {
  const review = {
    agent: "puppet",
    args: ["--strict"],
    security_level: "elevated",
    labels: { a: "1", b: "1" },
  } as const;
  const { sessions, client } = await startDaemon(
    withPuppets({ profiles: { review: { ...review, env: { KEY: "hunter2" } } } }),
  );
  const session = await sessions.create({ profile: "review", labels: { b: "2" } });
  expect(session).toMatchObject({
    profile: "review",
    agent: "puppet",
    security_level: "elevated",
    labels: { a: "1", b: "2" },
  });
  expect(session.command.at(-1)).toBe("--strict");
  expect(await sessions.create({ profile: "review", command: ["cat"] })).toMatchObject({
    agent: null,
    command: ["cat"],
  });
  expect(await client.profiles()).toEqual([
    { name: "review", description: null, ...review, variables: ["KEY"], options: [] },
  ]);
  await expect(sessions.create({ profile: "reveiw" })).rejects.toMatchObject({
    code: "unknown_profile",
    hint: expect.stringContaining('"review"'),
  });
});

test("a source that fails refuses the start with its cause, and no value", async () => {
  const cwd = scratch({ "bad.env": "A=1\nB='hunter2\n" });
  const failing = ["sh", "-c", "echo hunter2; echo hunter2 >&2; exit 3"];
  const secrets = {
    variable: { variable: "NOT_SET" },
    file: { file: "/no/such/file" },
    command: { command: failing },
  };
  const profiles = Object.fromEntries(Object.entries(secrets).map(([name, KEY]) => [name, { env: { KEY } }]));
  const daemon = await startDaemon({ ...PTY, profiles });
  const requests = [
    ...Object.keys(secrets).map((profile) => ({ profile })),
    ...["bad.env", "none", "."].map((file) => ({ env_files: [join(cwd, file)] })),
  ];
  const errors = [];
  for (const request of requests)
    errors.push((await daemon.http("POST", "/v1/sessions", request)).body.error);
  expect(errors.map(({ message }) => message)).toEqual([
    "the profile's KEY: the daemon's variable NOT_SET gave no secret: it is empty",
    "the profile's KEY: the file /no/such/file gave no secret: ENOENT",
    "the profile's KEY: the command sh gave no secret: it ended with 3",
    `${cwd}/bad.env, line 2: the value of B has no closing quote`,
    expect.stringContaining("does not exist"),
    expect.stringContaining("is not a file"),
  ]);
  expect(await daemon.sessions.list()).toEqual([]);
});

test.each(["pty", ...(has("tmux") ? ["tmux"] : [])])(
  "on %s a planted secret reaches its sessions, and no answer, file, log, command line or global tmux variable",
  async (backend) => {
    const secret = `planted${Date.now()}`;
    const cwd = scratch({ key: `${secret}-file\n`, ".env": `DOTENV=${secret}-dotenv` });
    vi.stubEnv("PLANTED", `${secret}-variable`);
    const env = {
      VARIABLE: { variable: "PLANTED" },
      FILE: { file: join(cwd, "key") },
      COMMAND: { command: ["cat", join(cwd, "key")] },
    };
    const daemon = await startDaemon({
      plugins: { [backend]: {} },
      profiles: { dev: { env } },
      log: { level: "debug" },
    });
    vi.unstubAllEnvs();
    const caller = { cwd, env: { PATH, CALLER: `${secret}-caller` } };
    const parent = await variablesOf(daemon.client, {
      caller,
      profile: "dev",
      env_files: [".env"],
      env: { REQUEST: secret },
    });
    const companion = await variablesOf(daemon.client, { parent: parent.id });
    for (const session of [parent, companion]) {
      const planted = Object.keys(session.env).filter((name) => session.env[name].includes(secret));
      expect(planted.sort()).toEqual(["CALLER", "COMMAND", "DOTENV", "FILE", "REQUEST", "VARIABLE"]);
    }
    expect((await variablesOf(daemon.client, {})).env).not.toHaveProperty("PLANTED");

    const paths = [
      "sessions",
      "profiles",
      "plugins",
      "daemon",
      "openapi.json",
      ...["log", "recording", "health"].map((part) => `sessions/${parent.id}/${part}`),
    ];
    const seen = [...daemon.logged, execFileSync("ps", ["-Aww", "-o", "args"], { encoding: "utf8" })];
    for (const path of paths) seen.push(JSON.stringify((await daemon.http("GET", `/v1/${path}`)).body));
    if (backend === "tmux") {
      const command = ["display-message", "-p", "#{pane_id} #{=99:REQUEST}"];
      seen.push(
        JSON.stringify(
          (await daemon.http("POST", `/plugins/tmux/sessions/${parent.id}/commands`, { command })).body,
        ),
      );
      const [, socket] = /-S (\S+)/.exec(parent.details.attach_command);
      seen.push(execFileSync("tmux", ["-S", socket, "show-environment", "-g"], { encoding: "utf8" }));
    }
    expect(seen.filter((text) => text.includes(secret))).toEqual([]);
    expect(filesWith(daemon.stateDir, secret)).toEqual([]);
    expect(filesWith(daemon.stateDir, "REQUEST")).not.toEqual([]);
  },
);

describe("a profile's bounds", () => {
  const profiles = {
    ci: { backend: "other", env: { WHO: "ci" } },
    fixed: { command: ["cat"] },
    prod: { env: { WHO: "prod" } },
  };
  const config = { plugins: { pty: {}, other: { use: "pty" } }, profiles };

  test("hold for a token that is scoped to it", async () => {
    const daemon = await startDaemon(config);
    await expect(daemon.holderOf({ role: "agent", profiles: ["cj"] })).rejects.toMatchObject({
      code: "unknown_profile",
    });
    for (const role of ["operator", "agent"] as const) {
      const { sessions, client } = await daemon.holderOf({ role, profiles: ["ci", "fixed"] });
      expect(await sessions.create({ profile: "ci", command: ["cat"] })).toMatchObject({
        state: "running",
        backend: "other",
      });
      expect((await client.profiles()).map(({ name }) => name)).toEqual(["ci", "fixed"]);
      const refused = [
        {},
        { profile: "prod" },
        { profile: "ci", backend: "pty" },
        { profile: "ci", env_files: ["/etc/hosts"] },
        { profile: "fixed", command: ["sh"] },
      ];
      for (const request of refused)
        await expect(sessions.create(request)).rejects.toMatchObject({ code: "forbidden" });
    }
  });

  test("cannot be left by resuming another's session, or by a companion of it", async () => {
    const daemon = await startDaemon(withPuppets(config));
    const { sessions } = await daemon.holderOf({ role: "operator", profiles: ["ci"] });
    const { id, becomes } = await startPuppet(daemon, { backend: "pty" });
    await becomes("idle");
    await expect(sessions.create({ parent: id })).rejects.toMatchObject({ code: "forbidden" });
    await daemon.sessions.stop(id);
    await daemon.ends(id);
    await expect(sessions.create({ resume: id, profile: "ci" })).rejects.toMatchObject({ code: "forbidden" });
    const own = await sessions.create({ profile: "ci", command: ["cat"] });
    expect(await sessions.create({ parent: own.id, command: ["cat"] })).toMatchObject({ backend: "other" });
  });

  test("pass to the sessions that an agent starts, and another profile or an env file needs a person", async () => {
    const daemon = await startDaemon(config);
    const leader = await daemon.sessions.create({ profile: "ci", command: ["cat"] });
    const { sessions } = await daemon.holderOf({ role: "agent", sessions: [leader.id] });
    const child = await sessions.create({ command: ["printenv", "WHO"] });
    expect(child).toMatchObject({ profile: "ci", backend: "other" });
    await daemon.sees(child.id, /^ci$/);
    for (const request of [{ profile: "prod" }, { env_files: ["/etc/hosts"] }])
      expect((await sessions.create(request)).state).toBe("starting");
    expect((await daemon.client.approvals.list()).map(({ risk }) => risk.reasons[0])).toEqual([
      "uses the profile prod, with its variables",
      "takes variables from /etc/hosts",
    ]);
    await expect(sessions.create({ env_files: [join(daemon.stateDir, "token")] })).rejects.toMatchObject({
      code: "denied_by_policy",
    });
  });
});
