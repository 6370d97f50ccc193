import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { destinationOf } from "../../../plugins/ssh/hosts/destination.js";
import { optionsSchema } from "../../../plugins/ssh/options.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";

const lookUp = (name: string, sshFolder: string, hosts = {}) =>
  destinationOf(name, optionsSchema.parse({ sshFolder, hosts, identityAgent: false }));

test.skipIf(!has("sshd"))("hosts resolve as OpenSSH resolves them", () => {
  const folder = scratch({
    "conf.d/a": "Host inner\n  Port 2201\n",
    "conf.d/b": "Host *\n  Port 2202\n",
    "conf.d/old/c": "Port 2203\n",
    only: "User included\n",
  });
  const config = `# A comment
Include ${folder}/conf.d/a ${folder}/missing
Host web? !web9 db
\tHOSTNAME=%h.example.test # and another
  IdentityFile "/keys/with space"
Host db
  Include ${folder}/only
  IdentityFile /keys/second\r
Match host *.example.test !originalhost db
  User = "matched"
Match all
  Include ${folder}/conf.d/*
  User last
  IdentityFile /keys/last
`;
  writeFileSync(join(folder, "config"), config);
  for (const name of ["web1", "web9", "db", "inner", "other"]) {
    const said = execFileSync("ssh", ["-G", "-T", "-F", join(folder, "config"), name], { encoding: "utf8" });
    const all = (keyword: string) =>
      [...said.matchAll(new RegExp(`^${keyword} (.*)`, "gm"))].map(([, value]) => value);
    expect(lookUp(name, folder), name).toMatchObject({
      hostname: all("hostname")[0],
      port: Number(all("port")[0]),
      user: all("user")[0],
      keys: { files: all("identityfile") },
    });
  }
});

test("agentd's own entry goes before the ssh config", () => {
  const folder = scratch({ config: "Host box\nHostName a.test\nPort 1\nProxyCommand x\nHostKeyAlias alias" });
  expect(lookUp("box", folder, { box: { port: 2, jump: "me@[::1]:3" } })).toMatchObject({
    hostname: "a.test",
    port: 2,
    knownAs: "alias",
    via: { user: "me", hostname: "::1", port: 3 },
  });
});

test.each([
  ["ProxyCommand nc %h %p", "use ProxyJump"],
  ["Match exec true\nProxyJump gate", "cannot evaluate the Match at"],
  ["ProxyJump box", "go round in a circle"],
  ["Include config", "includes itself"],
  ["Port ssh", "give a number"],
  ["\nHostName", "config line 2"],
])("%j is refused, and not guessed at", (config, message) => {
  expect(() => lookUp("box", scratch({ config }))).toThrow(message);
});

test("a Match that cannot be evaluated does not matter to other hosts, or for unused keywords", () => {
  const config = "Match host other exec true\nPort 1\nMatch exec true\nForwardX11 yes";
  expect(lookUp("box", scratch({ config })).port).toBe(22);
});
