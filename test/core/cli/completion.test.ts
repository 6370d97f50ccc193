import { once } from "node:events";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { answerFor } from "../../../core/cli/completion/answer.js";
import { continuation, readLine } from "../../../core/cli/completion/typed-line.js";
import { buildProgram } from "../../../core/cli/program.js";
import { PLATFORM } from "../../../core/plugin/local/platform.js";
import { CLI, newUser } from "../../support/cli.js";
import { sharedDaemon } from "../../support/daemon.js";
import { has } from "../../support/programs.js";
import { openTerminal } from "../../support/user-terminal.js";

/** Completes as the real one does, and otherwise prints the arguments that the shell made of the line. */
const AGENTD = `#!/bin/sh
[ "$1" = completion ] && exec '${process.execPath}' '${CLI}' "$@"
printf '<%s>' "$@"; echo .`;

const ODD = `odd $(touch ran) \`touch ran\`;'"\\!x *:=é#`;

/** `AGENTD_TEST_BASH` names another bash to try, such as macOS's 3.2. */
const SHELLS = [
  ["bash", `${process.env.AGENTD_TEST_BASH ?? "bash"} --norc`, 'eval "$(agentd completion bash)"'],
  ["zsh", "zsh -f", 'eval "$(agentd completion zsh)"'],
  ["fish", "fish --no-config", "agentd completion fish | source"],
].filter(([name]) => name === "bash" || has(name));

describe("with a daemon", () => {
  const daemon = sharedDaemon({
    plugins: { pty: {}, "coding-agents": {} },
    profiles: { review: {} },
    policy: { ask: ["echo *"] },
  });
  function newClient(files = {}) {
    const user = newUser(files, {
      AGENTD_URL: daemon.url,
      AGENTD_TOKEN: daemon.token,
      LC_ALL: PLATFORM.utf8Locale,
    });
    // The user's own clean-up would stop the daemon that these tests share.
    onTestFinished(() => void delete user.env.AGENTD_URL);
    return user;
  }
  const ids: Record<string, string> = {};
  beforeAll(async () => {
    for (const name of ["web", "host:80=x", ODD, "bell\x07\nx", "-dash"])
      ids[name] = (await daemon.sessions.create({ command: ["cat"], name })).id;
    await daemon.ends((await daemon.sessions.create({ command: ["true"], name: "went" })).id);
  });

  test.each(SHELLS)(
    "Tab in %s completes commands, options, their values, sessions and files",
    async (_name, shell, enable) => {
      const user = newClient({ "bin/agentd": AGENTD, "my file.env": "", "folder/x": "", foil: "" });
      chmodSync(join(user.home, "bin/agentd"), 0o755);
      user.env.PATH = `${user.home}/bin:${user.env.PATH}`;
      const window = await openTerminal(user, 160, 100);
      window.type(`exec ${shell}\r`);
      window.type(`${enable}; agentd ready\r`);
      await window.shows("<ready>.");
      for (const [typed, ...words] of [
        ["atta\t--read\twe\t", "attach", "--readonly", "web"],
        [
          "run --level=res\t--profile r\t-db p\t",
          "run",
          "--level=restricted",
          "--profile",
          "review",
          "-db",
          "pty",
        ],
        ["kill od\thost:8\t", "kill", ODD, "host:80=x"],
        ["show 'od\t", "show", ODD],
        ['logs "od\t', "logs", ODD],
        ["run --env-file my\t", "run", "--env-file", "my file.env"],
        ["wait éé --ex --json\x02\x02\x02\x02\x02\x02\x02\t", "wait", "éé", "--exit", "--json"],
      ]) {
        window.type(`agentd ${typed}\r`);
        await window.shows(`${words.map((word) => `<${word}>`).join("")}.`);
      }
      expect(readdirSync(user.home)).not.toContain("ran");
    },
  );

  test("offers the sessions that suit the command, by id where the name cannot be typed, and the daemon's other names", async () => {
    const user = newClient();
    const { client } = await daemon.holderOf({ role: "agent", name: "bot" });
    const held = await client.sessions.create({ command: ["echo", "held"] });
    const [approval] = await daemon.client.approvals.list();
    const offered = async (line: string) =>
      (await user.ok(["completion", "fish", `--line=agentd ${line}`]))
        .split("\n")
        .slice(1)
        .map((row) => row.split("\t")[0]);
    const live = ["web", "host:80=x", ODD, ids["bell\x07\nx"], ids["-dash"], held.id];
    expect(
      await Promise.all(["attach ", "diff ", "run --agent ", "approve ", "token revoke b"].map(offered)),
    ).toEqual([
      live,
      [...live.slice(0, -1), "went", held.id],
      ["claude", "codex", "gemini"],
      [approval.id],
      expect.arrayContaining(["bot"]),
    ]);
  });
});

test("with no daemon, a wrong address or a silent daemon, it offers nothing, says nothing and starts nothing", async () => {
  const silent = createServer((socket) => socket.on("error", () => socket.destroy()).resume());
  onTestFinished(() => void silent.close());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  const user = newUser();
  const results = await Promise.all(
    [undefined, "nonsense", `http://127.0.0.1:${silent.address().port}`].map((AGENTD_URL) =>
      user.agentd(["completion", "bash", "--line=agentd attach "], {
        env: { AGENTD_URL, AGENTD_TOKEN: "x" },
      }),
    ),
  );
  for (const result of results) expect(result).toEqual({ status: 0, stdout: "words\n", stderr: "" });
  expect(existsSync(user.stateDir)).toBe(false);
});

test.each([
  ["token cr", ["words", "+eate"]],
  ["help con", ["words", "+fig"]],
  ["level web el", ["words", "+evated"]],
  ["run --git m", ["words", "+anaged"]],
  ["run --name --le", ["words"]],
  ["run -nb p", ["programs"]],
  ["run --cwd ", ["folders"]],
  ["run vim --na", ["files"]],
  ["run -- --na", ["programs"]],
  ["exec web --ti", ["words", "+meout"]],
  ["send web --keys Up En", ["words", "+ter"]],
  ["send web --keys Up --no", ["words", "+-enter"]],
  ["serve --imp", ["words"]],
  ["nothing ", ["words"]],
])("`agentd %s` goes on with %j", async (line, answer) => {
  expect(await answerFor(buildProgram(), "bash", `agentd ${line}`)).toEqual(answer);
});

test("any name, begun in any quotes, is continued to exactly itself", () => {
  const name = fc.string({ unit: fc.constantFrom(..." \\'\"$`!*;#~a=é") });
  fc.assert(
    fc.property(name, fc.constantFrom("", "'", '"'), (rest, quote) => {
      const typed = `agentd ${quote}a`;
      const added = continuation(readLine(typed), rest);
      const closed = added.endsWith(quote) ? added : added + quote;
      expect(readLine(`${typed}${closed} `).words).toEqual(["agentd", `a${rest}`]);
    }),
    { seed: 1 },
  );
});
