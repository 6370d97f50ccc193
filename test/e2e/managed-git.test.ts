import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test as anyTest, expect, onTestFinished, vi } from "vitest";
import { startDaemon } from "../support/daemon.js";
import { ORIGIN, startForge, TOKEN } from "../support/git/forge.js";
import { holdSession, LIST_APP, refused, withBroker } from "../support/git/managed.js";
import { has } from "../support/programs.js";
import { ROOT } from "../support/scratch.js";

const test = anyTest.runIf(has("git") && has("gh") && has("tmux"));

const work = (who: string) =>
  `git clone -q ${ORIGIN}/acme/app.git ${who} && git -C ${who} commit -q --allow-empty -m work && ` +
  `git -C ${who} push -q origin HEAD:refs/heads/${who} && gh api 'repos/{owner}/{repo}' --jq .answer; ` +
  `git ls-remote ${ORIGIN}/acme/other.git; env`;

function storedIn(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("\n");
}

test.each(["pty", "tmux"])(
  "on %s, an agent and its companion use git and gh without the token",
  async (backend) => {
    vi.stubEnv("FORGE_TOKEN", TOKEN);
    onTestFinished(() => void vi.unstubAllEnvs());
    const forge = await startForge();
    const plugins = { [backend]: {}, runners: { use: join(ROOT, "test/support/git/shell-agent.ts") } };
    const daemon = await startDaemon(withBroker({ token: { variable: "FORGE_TOKEN" } }, plugins));
    const { sessions, client } = daemon;
    const env = { ...forge.user(), FORGE_TOKEN: TOKEN };
    const cwd = forge.checkout("acme/app");

    const agent = await sessions.create({
      agent: "runner",
      backend,
      cwd,
      caller: { env: { ...env, GH_TOKEN: TOKEN } },
    });
    const sent = await client.messages.send(agent.id, { text: work("agent") });
    const { result } = await client.messages.get(agent.id, sent.id, { wait_ms: 60_000 });
    const shell = await sessions.create({ parent: agent.id, command: ["bash", "--norc"] });
    await expect.poll(async () => (await sessions.get(shell.id)).state).toBe("running");
    const { output } = await client.commands.exec(shell.id, { command: work("person"), wait_ms: 60_000 });

    for (const printed of [result, output]) {
      expect(printed).toContain("api:/repos/acme/app");
      expect(printed).toContain("acme/other is outside this session's lease");
      expect(printed).toContain("AGENTD_GIT_LEASE=");
      expect(printed).not.toContain(TOKEN);
    }
    expect(forge.branchesOf("acme/app")).toEqual(["agent", "person"]);
    expect((await sessions.get(shell.id)).env_drift).toBeNull();
    for (const { id } of [agent, shell])
      expect(await daemon.story(id, "git")).toEqual([
        "git got a credential for github.localhost/acme/app",
        "git got a credential for github.localhost/acme/app",
        "gh got a credential for github.localhost/acme/app",
        expect.stringContaining("git got no credential: github.localhost/acme/other is outside"),
      ]);

    const stranger = await daemon.holderOf({ role: "viewer", name: "stranger" });
    await expect(stranger.sessions.create({ parent: agent.id })).rejects.toMatchObject({ code: "forbidden" });

    const companion = await holdSession(daemon, { parent: agent.id });
    const stored = storedIn(daemon.stateDir) + daemon.logged.join("");
    expect(stored).not.toContain(TOKEN);
    expect(stored).not.toContain(companion.env.AGENTD_GIT_LEASE);

    const below = { cwd, backend, caller: { env: { ...companion.env, FORGE_TOKEN: TOKEN } } };
    const inheriting = await holdSession(daemon, { ...below, with: { "git-broker": { mode: "inherit" } } });
    expect(JSON.stringify(inheriting.env)).not.toMatch(new RegExp(`AGENTD_GIT|git-broker|${TOKEN}`));
    forge.seen.length = 0;
    expect(await inheriting.run(`GIT_TERMINAL_PROMPT=0 ${LIST_APP}`)).toEqual(
      refused("could not read Username"),
    );

    await sessions.stop(agent.id);
    await daemon.ends(agent.id);
    expect(await companion.run(LIST_APP)).toEqual(refused("lease is revoked"));
    expect(await companion.run("gh api user")).toEqual(refused("lease is revoked"));
    expect(forge.seen).toEqual([]);
  },
);
