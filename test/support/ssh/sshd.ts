import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { childrenOf } from "../processes.js";
import { makeFolder, removeFolder } from "../scratch.js";

export type TestSshd = Awaited<ReturnType<typeof startSshd>>;

/** Makes a key pair, and gives the public key as known_hosts and authorized_keys have it. */
export function makeKey(path: string, type = "ed25519", passphrase = "") {
  execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-C", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8").trim();
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/**
 * A real sshd on loopback, with its own keys and a throw-away home. `options` is the plugin's, as plain
 * JSON, with the one host "box". `settings` are more lines of sshd_config.
 */
export async function startSshd(settings: string[] = []) {
  const folder = makeFolder();
  const [home, sshFolder] = [join(folder, "home"), join(folder, "ssh")];
  for (const path of [home, sshFolder]) mkdirSync(path);
  // As root, sshd needs the folder that its service would have made.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });

  const port = await freePort();
  const hostKeys = {
    ed25519: makeKey(join(folder, "ed25519")),
    ecdsa: makeKey(join(folder, "ecdsa"), "ecdsa"),
  };
  const authorizedKeys = join(folder, "authorized_keys");
  writeFileSync(authorizedKeys, `${makeKey(join(sshFolder, "id_ed25519"))}\n`);
  writeFileSync(join(sshFolder, "known_hosts"), `[127.0.0.1]:* ${hostKeys.ed25519}\n`);
  // biome-ignore format: a list
  const config = [
    ...settings, `ListenAddress 127.0.0.1:${port}`, `HostKey ${folder}/ed25519`, `HostKey ${folder}/ecdsa`,
    `AuthorizedKeysFile ${authorizedKeys}`, `SetEnv HOME=${home} ZDOTDIR=${home}`, "PidFile none", "StrictModes no", "UsePAM no",
    "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitUserRC no", "PrintLastLog no",
  ];
  writeFileSync(join(folder, "sshd_config"), `${config.join("\n")}\n`);

  const program = execFileSync("sh", ["-c", "command -v sshd"], { encoding: "utf8" }).trim();
  const child = spawn(program, ["-D", "-e", "-f", join(folder, "sshd_config")], {
    env: {},
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log += chunk;
      if (log.includes("Server listening")) resolve();
    });
    void exited.then(() => reject(new Error(`sshd did not start: ${log}`)));
  });

  const host = { hostname: "127.0.0.1", port, user: userInfo().username };
  return {
    options: { sshFolder, identityAgent: false, hosts: { box: host } },
    host,
    home,
    sshFolder,
    hostKeys,
    authorizedKeys,
    /** sshd has one child for each. */
    connections: () => childrenOf(child.pid).length,
    /** Stop the sessions first: those in tmux outlive it. */
    async close() {
      child.kill();
      await exited;
      child.stderr.destroy();
      removeFolder(folder);
    },
  };
}

/** One sshd for all the tests of a file or group. */
export function sharedSshd(settings: string[] = []) {
  const sshd = {} as TestSshd;
  beforeAll(async () => {
    Object.assign(sshd, await startSshd(settings));
  });
  afterAll(() => sshd.close());
  return sshd;
}
