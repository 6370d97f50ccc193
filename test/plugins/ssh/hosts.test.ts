import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { daemonFor, hostReport } from "../../support/ssh/daemon.js";
import { startProxy } from "../../support/ssh/proxy.js";
import { makeKey, sharedSshd, startSshd } from "../../support/ssh/sshd.js";

async function startAgent(socket: string, keys: Buffer[]) {
  const agent = spawn("ssh-agent", ["-D", "-a", socket], { stdio: "ignore" });
  onTestFinished(() => void agent.kill());
  await expect.poll(() => existsSync(socket)).toBe(true);
  const env = { PATH: process.env.PATH, SSH_AUTH_SOCK: socket };
  for (const input of keys) execFileSync("ssh-add", ["-q", "-"], { input, env });
}

describe.skipIf(!has("sshd"))("reaching a host", () => {
  const sshd = sharedSshd();
  const knownAs = () => `[127.0.0.1]:${sshd.host.port}`;
  const key = () => readFileSync(join(sshd.sshFolder, "id_ed25519"));

  /** A daemon whose ssh folder has these files, and whose ssh config names the host "box". */
  async function withFiles(files: Record<string, string | Uint8Array>, options: object = {}) {
    const config = `${files.config ?? ""}\nHost box\nHostName 127.0.0.1\nPort ${sshd.host.port}\n`;
    const sshFolder = scratch({ known_hosts: `[127.0.0.1]:* ${sshd.hostKeys.ed25519}`, ...files, config });
    const daemon = await startDaemon({
      plugins: { ssh: { options: { sshFolder, identityAgent: false, ...options } } },
    });
    return { daemon, sshFolder };
  }

  test("a hashed entry is enough, of any of the host's kinds of key", async () => {
    const { daemon, sshFolder } = await withFiles({
      id_ed25519: key(),
      known_hosts: `${knownAs()} ${sshd.hostKeys.ecdsa}\n`,
    });
    execFileSync("ssh-keygen", ["-H", "-f", join(sshFolder, "known_hosts")], { stdio: "ignore" });
    expect(readFileSync(join(sshFolder, "known_hosts"), "utf8")).toMatch(/^\|1\|/);
    expect(await hostReport(daemon)).toMatchObject({ reachable: true });
  });

  test.each([
    ["is unknown", () => ""],
    [
      "is unknown",
      () => `@cert-authority * ${sshd.hostKeys.ed25519}\nother.localhost ${sshd.hostKeys.ed25519}`,
    ],
    ["is unknown", () => `127.0.0.1 ${makeKey(join(scratch(), "other"))}`],
    ["is revoked", () => `127.0.0.1 ${sshd.hostKeys.ed25519}\n@revoked 127.0.0.1 ${sshd.hostKeys.ed25519}`],
    [
      "has changed",
      () => `${knownAs()} ${makeKey(join(scratch(), "other"))}\n127.0.0.1 ${sshd.hostKeys.ed25519}`,
    ],
    ["is revoked", () => `${knownAs()} ${sshd.hostKeys.ed25519}\n@revoked * ${sshd.hostKeys.ed25519}`],
  ])("a key that %s is refused, with its fingerprint", async (fault, knownHosts) => {
    const { daemon } = await withFiles({ id_ed25519: key(), known_hosts: knownHosts() });
    const [, fingerprint] = execFileSync("ssh-keygen", ["-lf", "-"], {
      input: sshd.hostKeys.ed25519,
      encoding: "utf8",
    }).split(" ");
    const { status, body } = await daemon.http("POST", "/v1/sessions", { options: { host: "box" } });
    expect([status, body.error.message]).toEqual([503, expect.stringContaining(`${fingerprint}, ${fault}`)]);
  });

  test("a key with a passphrase is named, and an agent's key gets in", async () => {
    const socket = join(scratch(), "agent");
    const { daemon, sshFolder } = await withFiles({}, { identityAgent: socket });
    appendFileSync(sshd.authorizedKeys, `${makeKey(join(sshFolder, "id_ecdsa"), "ecdsa", "a passphrase")}\n`);
    expect(await hostReport(daemon)).toMatchObject({
      reachable: false,
      reason: expect.stringContaining("id_ecdsa has a passphrase"),
      hint: expect.stringContaining("ssh-add"),
    });

    await startAgent(socket, [key()]);
    expect(await hostReport(daemon)).toMatchObject({ reachable: true });
  });

  test("a session goes through its jump hosts, and notices when the first one's link is cut", async () => {
    const proxy = await startProxy(sshd.host.port);
    const config = `Host box\nProxyJump gate,127.0.0.1:${sshd.host.port}\nHost gate\nHostName 127.0.0.1\nPort ${proxy.port}`;
    const { daemon } = await withFiles({ id_ed25519: key(), config });
    const { id } = await daemon.sh("echo through; cat", { options: { host: "box" } });
    await daemon.sees(id, "through");
    proxy.cut();
    await expect.poll(async () => (await daemon.sessions.get(id)).state).toBe("disconnected");
    expect((await hostReport(daemon)).reason).toContain('cannot reach "gate"');
    proxy.mend();
    await expect.poll(async () => (await daemon.sessions.get(id)).state).not.toBe("disconnected");
  });

  test("a jump host's key is checked too", async () => {
    const config = `Host box\nProxyJump gate\nHost gate\nHostName 127.0.0.1\nPort ${sshd.host.port}\nHostKeyAlias gate`;
    const { daemon } = await withFiles({ id_ed25519: key(), config });
    expect((await hostReport(daemon)).reason).toMatch(/host key of "gate".* is unknown/);
  });

  test("the hosts route tries only the hosts that agentd's config lists", async () => {
    const proxy = await startProxy(sshd.host.port);
    proxy.cut();
    const hosts = { down: { ...sshd.host, port: proxy.port }, up: sshd.host };
    const { daemon } = await withFiles({ id_ed25519: key() }, { hosts });
    expect((await daemon.http("GET", "/plugins/ssh/hosts")).body.hosts).toMatchObject([
      { name: "down", source: "agentd", reachable: false, reason: expect.stringContaining("cannot reach") },
      { name: "up", source: "agentd", reachable: true, connections: 1 },
      { name: "box", source: "ssh_config", reachable: null, connections: 0 },
    ]);
    expect((await daemon.http("GET", "/plugins/ssh/hosts/other")).status).toBe(404);
  });

  test.each([
    ["lists its key", () => `# old\r\n${sshd.hostKeys.ed25519} box\r\n`, "is revoked at"],
    ["is a KRL", () => "SSHKRL\n\0\0\0\0\x01", "line 1 is not a public key"],
    ["has a key cut short", () => sshd.hostKeys.ed25519.slice(0, -8), "line 1 is not a public key"],
    ["is missing", () => undefined, "does not exist"],
    ["lists another key", () => sshd.hostKeys.ecdsa, undefined],
  ])("RevokedHostKeys is honoured when it %s", async (_, text, reason) => {
    const revoked = text();
    const config = `RevokedHostKeys ${scratch(revoked ? { revoked } : {})}/revoked`;
    const { daemon } = await withFiles({ id_ed25519: key(), config });
    expect(await hostReport(daemon)).toMatchObject(
      reason ? { reachable: false, reason: expect.stringContaining(reason) } : { reachable: true },
    );
  });

  test("a listed host that is down does not hold up those of the ssh config", async () => {
    const proxy = await startProxy(sshd.host.port);
    proxy.cut();
    const hosts = { down: { ...sshd.host, port: proxy.port } };
    const { daemon } = await withFiles({ id_ed25519: key() }, { hosts });
    const { id } = await daemon.sh("echo here; cat", { options: { host: "box" } });
    await daemon.sees(id, "here");
  });

  test("only the named key is offered under IdentitiesOnly, though it is the agent's eighth", async () => {
    const folder = scratch({ locked: key() });
    chmodSync(join(folder, "locked"), 0o600);
    execFileSync("ssh-keygen", ["-qp", "-a1", "-N", "a passphrase", "-f", "locked"], {
      cwd: folder,
      stdio: "ignore",
    });
    const others = [..."1234567"].map((name) => join(folder, name));
    for (const path of others) makeKey(path);
    const agent = join(folder, "agent");
    await startAgent(agent, [...others.map((path) => readFileSync(path)), key()]);
    const reaches = async (file: string) => {
      const { daemon } = await withFiles(
        { config: `IdentitiesOnly yes\nIdentityFile ${file}` },
        { identityAgent: agent },
      );
      return (await hostReport(daemon)).reachable;
    };
    expect(await reaches(join(sshd.sshFolder, "id_ed25519.pub"))).toBe(true);
    expect(await reaches(join(folder, "locked"))).toBe(true);
    expect(await reaches(join(folder, "1.pub"))).toBe(false);
  });

  test("an entry without a port serves any port", async () => {
    const { daemon } = await withFiles({
      id_ed25519: key(),
      known_hosts: `127.0.0.1 ${sshd.hostKeys.ecdsa}`,
    });
    expect(await hostReport(daemon)).toMatchObject({ reachable: true });
  });

  test.each([
    ["rsa", "2048"],
    ["ecdsa", "256"],
  ])("an %s key in PKCS8 form gets in", async (type, bits) => {
    const { daemon, sshFolder } = await withFiles({});
    const path = join(sshFolder, `id_${type}`);
    execFileSync("ssh-keygen", ["-q", "-t", type, "-b", bits, "-m", "PKCS8", "-N", "", "-f", path]);
    appendFileSync(sshd.authorizedKeys, readFileSync(`${path}.pub`));
    expect(await hostReport(daemon)).toMatchObject({ reachable: true });
  });

  test("a host without a working ps starts no session", async () => {
    const bin = scratch();
    writeFileSync(join(bin, "ps"), "#!/bin/sh\nexit 127\n", { mode: 0o755 });
    const bare = await startSshd([`ForceCommand exec env PATH=${bin}:/usr/bin:/bin sh`]);
    onTestFinished(() => bare.close());
    const { body } = await (await daemonFor(bare)).http("POST", "/v1/sessions", { command: ["true"] });
    expect(body.error.message).toContain("no working ps");
    expect(existsSync(join(bare.home, ".agentd-ssh"))).toBe(false);
  });
});
