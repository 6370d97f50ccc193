import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { isAlive } from "../../support/processes.js";
import { BACKENDS } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";

const AWKWARD = `it's "q"; #{x} #(id) $HOME \`id\` ~ \\ %1 \n🎉;`;

describe.each(BACKENDS)("sessions on %s", (backend) => {
  const daemon = sharedDaemon({ backend });

  test("an empty request starts the user's shell, and is answered in the contract's shape", async () => {
    const { status, body } = await daemon.http("POST", "/v1/sessions", {});
    expect(status).toBe(201);
    expect(body).toMatchObject({
      name: null,
      backend,
      command: [expect.stringMatching(/sh$/)],
      cols: 80,
      rows: 24,
      labels: {},
      capabilities: { terminal_streaming: true, resource_limits: false },
      state: "running",
      exit: null,
      control: "agent",
      activity: null,
      created_by: "owner",
    });
    await daemon.sessions.input(body.id, { text: "echo $((6 * 7))\r" });
    await daemon.sees(body.id, "42");
  });

  test("a name, argument, folder and variable full of special characters arrive unchanged", async () => {
    const [cwd, report] = [join(scratch(), AWKWARD), join(scratch(), "report.json")];
    mkdirSync(cwd);
    const script = `fs.writeFileSync(process.argv[1], JSON.stringify([process.argv.slice(2), process.cwd(), process.env.V, process.env["odd.name%"]]))`;
    const args = [AWKWARD, "", ";", "-x", "y".repeat(100_000)];
    const name = `a/b?${AWKWARD}`;
    await daemon.sessions.create({
      name,
      cwd,
      command: [process.execPath, "-e", script, report, ...args],
      env: { V: AWKWARD, "odd.name%": "1" },
    });
    expect(await daemon.ends(name)).toMatchObject({ name, cwd, exit: { code: 0, signal: null } });
    expect(JSON.parse(readFileSync(report, "utf8"))).toEqual([args, cwd, AWKWARD, "1"]);
  });

  test("a service account, whose shell refuses logins, gets sh", async () => {
    const { command } = await daemon.sessions.create({ caller: { env: { SHELL: "/usr/sbin/nologin" } } });
    expect(command).toEqual(["/bin/sh"]);
  });

  test("a lone argument is a program, and never a shell line", async () => {
    const { status, body } = await daemon.http("POST", "/v1/sessions", { command: ["echo hi"] });
    expect([status, body.error.code]).toEqual([400, "program_not_found"]);
    expect(body.error.hint).toContain("sh -c");
  });

  test("a missing program or folder is a 400 that names it, and leaves no session", async () => {
    const folder = scratch({ script: "#!/bin/sh\n" });
    chmodSync(join(folder, "script"), 0o644);
    writeFileSync(join(folder, "windows"), "#!/bin/sh\r\necho hi\r\n", { mode: 0o755 });
    for (const [request, message] of [
      [{ command: ["no-such-program"] }, 'program "no-such-program" was not found'],
      [{ command: ["./script"], cwd: folder }, 'program "./script" is not executable'],
      [{ command: ["sh"], env: { PATH: folder } }, 'program "sh" was not found'],
      [{ command: ["./windows"], cwd: folder }, 'needs the interpreter "/bin/sh\\r"'],
      [{ cwd: "/no/such/folder" }, 'folder "/no/such/folder" does not exist'],
      [{ cwd: join(folder, "script") }, "is not a folder"],
      [{ command: ["echo", "x".repeat(200_000)] }, "argument 1 is longer"],
    ] as const) {
      const { status, body } = await daemon.http("POST", "/v1/sessions", { name: "doomed", ...request });
      expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
    }
    expect((await daemon.http("GET", "/v1/sessions/doomed")).status).toBe(404);
  });

  test("the caller's folder and variables replace the daemon's, without those of its terminal or the owner token", async () => {
    const cwd = scratch();
    const env = {
      PATH: process.env.PATH ?? "",
      MINE: "1",
      TMUX: "x",
      TERM_PROGRAM: "x",
      COLUMNS: "9",
      AGENTD_TOKEN: "x",
      COPY: `t=${daemon.token}`,
    };
    const { id } = await daemon.sessions.create({
      command: ["env"],
      caller: { cwd, env },
      env: { EXTRA: "2", COLORTERM: null },
    });
    await daemon.ends(id);
    expect((await daemon.sees(id, "MINE")).split("\n").sort()).toEqual([
      `AGENTD_SESSION=${id}`,
      expect.stringMatching(new RegExp(`^AGENTD_TOKEN=(?!${daemon.token})agentd_`)),
      `AGENTD_URL=${daemon.url}`,
      "EXTRA=2",
      expect.stringMatching(/^LANG=.*UTF-8$/),
      "MINE=1",
      `PATH=${env.PATH}`,
      `PWD=${cwd}`,
      "TERM=xterm-256color",
    ]);
  });

  test("an exit code and a signal are told apart", async () => {
    const exitOf = async (script: string) => (await daemon.ends((await daemon.sh(script)).id)).exit;
    expect(await exitOf("exit 130")).toEqual({ code: 130, signal: null });
    expect(await exitOf("kill -INT $$")).toEqual({ code: null, signal: "SIGINT" });
    expect(await exitOf("kill -TERM $$")).toEqual({ code: null, signal: "SIGTERM" });
    expect(await exitOf("exec <&- >&- 2>&-; sleep 0.2; exit 5")).toEqual({ code: 5, signal: null });
  });

  test.each([
    ...(process.platform === "linux"
      ? [
          ["with its output stopped by Ctrl-S (Linux only)", "echo ready; read -r line; exit 3"],
          ["that changes the case of its output (Linux only)", "stty olcuc; echo 123; read -r line; exit 3"],
        ]
      : []),
    [
      "that takes no output from the background",
      "stty tostop; set -m; echo ready; read -r line; sh -c 'kill -KILL $PPID'",
    ],
  ])("the exit is reported from a terminal %s", async (what, script) => {
    const { id } = await daemon.sh(script);
    await daemon.sees(id, /ready|123/);
    await daemon.sessions.input(id, { keys: what.includes("Ctrl-S") ? ["C-d", "C-s"] : ["Enter"] });
    expect((await daemon.ends(id)).exit).toEqual(
      script.includes("KILL") ? { code: null, signal: "SIGKILL" } : { code: 3, signal: null },
    );
    expect((await daemon.sessions.screen(id)).text).toMatch(/^(ready|123)$/);
  });

  test("stopping ends background jobs, daemons and children that ignore signals", async () => {
    const detach = `'${process.execPath}' -e 'const c = child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 3e5)"], { detached: true, stdio: "ignore" }); c.unref(); console.log("pid=" + c.pid + ".")'`;
    const { id } = await daemon.sh(`set -m; echo pid=$$.; sleep 300 & echo pid=$!.
      (trap '' TERM HUP; exec sleep 300) & echo pid=$!.; (env -i sleep 300 & echo pid=$!.); ${detach}; echo ready; wait`);
    const pids = [...(await daemon.sees(id, "ready")).matchAll(/pid=(\d+)\./g)].map(([, pid]) => Number(pid));
    expect(pids.filter(isAlive)).toHaveLength(5);
    expect(await daemon.sessions.stop(id)).toMatchObject({ state: "exited", reason: "stopped by owner" });
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test("stopping lets a program clean up, and keeps its last words", async () => {
    const { id } = await daemon.sh(
      `trap 'sleep 0.3; echo saved; exit 9' TERM; echo ready; while :; do sleep 0.1; done`,
    );
    await daemon.sees(id, "ready");
    expect((await daemon.sessions.stop(id)).exit).toEqual({ code: 9, signal: null });
    await daemon.sees(id, "saved");
  });

  test("a job left behind on purpose outlives the exit, and ends with the delete", async () => {
    const { id } = await daemon.sh(
      // macOS hides the variables of its own programs, so a `sleep` could not be found again there.
      `'${process.execPath}' -e 'child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 3e5)"], { detached: true, stdio: "ignore" }).on("spawn", function () { console.log("pid=" + this.pid + "."); this.unref(); })'`,
    );
    await daemon.ends(id);
    const pid = Number(/pid=(\d+)/.exec(await daemon.sees(id, "pid="))?.[1]);
    expect(isAlive(pid)).toBe(true);
    await daemon.sessions.delete(id);
    expect(isAlive(pid)).toBe(false);
    await expect(daemon.sessions.get(id)).rejects.toMatchObject({ code: "not_found", status: 404 });
  });

  test("a name is unique among live sessions, also when requests race, and is free again after", async () => {
    const create = () => daemon.http("POST", "/v1/sessions", { name: "job-1", command: ["cat"] });
    const answers = await Promise.all([create(), create(), create()]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
    const other = await daemon.sh("cat", { name: "job-10" });
    const first = await daemon.sessions.stop("job-1");
    expect((await daemon.sessions.get(other.id)).state).toBe("running");
    const { body: second } = await create();
    expect((await daemon.sessions.get("job-1")).id).toBe(second.id);
    expect((await daemon.sessions.get(first.id)).state).toBe("exited");
  });

  test("the list is filtered by state, label and creator", async () => {
    const running = await daemon.sh("cat", { labels: { team: "a=b", kind: "x" } });
    const ended = await daemon.ends((await daemon.sh("true", { labels: { team: "c" } })).id);
    const ids = async (query: string) =>
      (await daemon.http("GET", `/v1/sessions?${query}`)).body.sessions.map(({ id }) => id);
    expect(await ids("label=team")).toEqual([running.id, ended.id]);
    expect(await ids("label=team=a=b&label=kind")).toEqual([running.id]);
    expect(await ids("label=team&state=exited&created_by=owner")).toEqual([ended.id]);
    expect(await ids("created_by=nobody")).toEqual([]);
  });

  test("health follows the program, and an ended session refuses input but stays readable", async () => {
    const { id } = await daemon.sh("echo last; exec cat");
    await daemon.sees(id, "last");
    const health = async () => (await daemon.sessions.health(id)).status;
    expect(await health()).toBe("healthy");
    await daemon.sessions.signal(id, "STOP");
    await expect.poll(health).toBe("unhealthy");
    await daemon.sessions.signal(id, "SIGCONT");
    await expect.poll(health).toBe("healthy");

    await daemon.sessions.stop(id);
    expect(await health()).toBe("unhealthy");
    for (const [action, body] of Object.entries({
      input: { text: "x" },
      resize: { cols: 9, rows: 9 },
      signal: { signal: "INT" },
    })) {
      const answer = await daemon.http("POST", `/v1/sessions/${id}/${action}`, body);
      expect([answer.status, answer.body.error.code]).toEqual([409, "session_not_running"]);
    }
    expect((await daemon.sessions.screen(id)).text).toBe("last");
  });

  test("a limit or network policy that the backend cannot enforce is refused", async () => {
    for (const request of [{ limits: { memory: "1g" } }, { network: "isolated" }]) {
      const { status, body } = await daemon.http("POST", "/v1/sessions", request);
      expect([status, body.error.code]).toEqual([501, "capability_missing"]);
    }
  });
});
