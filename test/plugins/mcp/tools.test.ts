import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { gatesIn } from "../../support/gates.js";
import { scratch } from "../../support/scratch.js";
import { connectModel, type Model, overHttp, overStdio, suggested } from "./model.js";

const daemon = sharedDaemon({ backend: "pty", policy: { ask: ["*ask-first*"] } });

const transports = {
  http: () => overHttp(daemon),
  stdio: () =>
    overStdio(
      {
        AGENTD_URL: daemon.url,
        AGENTD_TOKEN: daemon.token,
        AGENTD_HOME: daemon.stateDir,
        HOME: daemon.stateDir,
      },
      daemon.stateDir,
    ),
};

async function decide(session: string, decision: "approve" | "deny", reason?: string) {
  const approval = (await daemon.client.approvals.list()).find(({ session_id }) => session_id === session);
  await daemon.client.approvals.decide(approval.id, { decision, reason });
}

describe.each(["http", "stdio"] as const)("over %s, with the owner's token", (transport) => {
  let model: Model;
  /** A shell that each test leaves at its prompt. */
  let session: string;
  beforeAll(async () => {
    model = await connectModel(transports[transport]());
    session = await model.start({ env: [`HOME=${daemon.stateDir}`] });
  });
  afterAll(() => model.client.close());

  /** Starts a command, and gives a result from when it has printed `text`. */
  async function runUntil(command: string, text: string) {
    await model.call("exec", { session, command, wait_ms: 0 });
    const poll = () => model.call("get_command", { session, wait_ms: 0 });
    await expect.poll(poll).toContain(text);
    return poll();
  }

  test("the tools are described, with schemas that every model's API takes", async () => {
    const { tools } = await model.client.listTools();
    expect(model.client.getInstructions()).toContain("start_session");
    const names = (readOnly: boolean) =>
      tools.filter(({ annotations }) => annotations.readOnlyHint === readOnly).map(({ name }) => name);
    expect(names(true)).toEqual([
      "list_sessions",
      "get_command",
      "read_screen",
      "get_approval",
      "wait",
      "list_agents",
      "get_message",
    ]);
    expect(names(false)).toEqual([
      "start_session",
      "exec",
      "interrupt_command",
      "send_keys",
      "stop_session",
      "start_teammate",
      "send_message",
      "interrupt_teammate",
    ]);
    for (const { inputSchema } of tools) {
      expect(JSON.stringify(inputSchema)).not.toMatch(/"(anyOf|oneOf|allOf|const|\$ref|propertyNames)"/);
      for (const property of Object.values(inputSchema.properties)) {
        expect(property).toMatchObject({
          type: expect.stringMatching(/^(string|integer|boolean|array)$/),
          description: expect.any(String),
        });
      }
    }
  });

  test("a session is started, listed, read and stopped", async () => {
    const [cwd, name] = [scratch(), `job-${transport}`];
    await model.start({
      name,
      cwd,
      env: ["GREETING=a=b", `HOME=${cwd}`],
      cols: 100,
      backend: "",
      command: [],
    });
    const ran = await model.call("exec", { session: name, command: 'echo "$GREETING"; pwd; false' });
    expect(ran).toContain(`is done, with exit code 1.\n\nOutput:\na=b\n${cwd}`);
    expect(await model.call("read_screen", { session: name })).toMatch(/Screen \(100x24.*a=b/s);
    expect(await model.call("list_sessions")).toContain(`("${name}") is running`);

    expect(await model.call("stop_session", { session: name })).toContain("has exited");
    expect(await model.call("wait", { session: name, exit: true })).toMatch(/^Done waiting/);
    expect(await model.call("wait", { session: name, text: "never" })).toMatch(/^Stopped waiting/);
    const listed = await model.call("list_sessions");
    expect(listed).not.toContain(name);
    expect(await model.follow(listed, "list_sessions")).toContain(name);
  });

  test("a poll gives only what is new", async () => {
    const gates = gatesIn(scratch());
    const running = await runUntil(`echo first; ${gates.await("go")}; echo second`, "first");
    expect(running).toContain("is still running");
    expect(await model.follow(running, "get_command", { wait_ms: 0 })).toContain("No new output");
    gates.open("go");
    expect(await model.follow(running, "get_command")).toMatch(
      /exit code 0\.\n\nOutput, lines 2-2 of 2:\nsecond$/,
    );
  });

  test("a prompt is answered", async () => {
    const running = await runUntil(`sh -c 'printf "Go on? "; read answer; echo "got $answer"'`, "Go on?");
    expect(await model.call("send_keys", { session, text: "y", keys: ["Enter"] })).toContain("was sent");
    expect(await model.call("wait", { session, regex: "^got y$" })).toMatch(/^Done waiting.*got y/s);
    expect(await model.follow(running, "get_command")).toMatch(/exit code 0.*got y/s);
    expect(await model.call("wait", { session, idle_ms: 20, text: "", exit: false })).toMatch(
      /^Done waiting/,
    );
    expect(await model.call("wait", { session, text: "never", wait_ms: 0 })).toMatch(/^Timed out/);
  });

  test("a command is interrupted, or times out", async () => {
    await runUntil("echo begun; sleep 600", "begun");
    await model.call("interrupt_command", { session, reason: "wrong folder" });
    expect(await model.call("get_command", { session })).toMatch(/was interrupted.*wrong folder/s);
    expect(await model.call("exec", { session, command: "sleep 600", timeout_ms: 50 })).toContain(
      "timed out",
    );
  });

  test("a command waits for approval, and a denial's reason reaches the model", async () => {
    const held = await model.call("exec", { session, command: "echo ask-first" });
    expect(held).toMatch(/awaiting a person's approval.*agentd approve \w+/s);
    await decide(session, "approve");
    expect(await model.follow(held, "get_command")).toContain("exit code 0.\n\nOutput:\nask-first");

    const again = await model.call("exec", { session, command: "echo ask-first" });
    await decide(session, "deny", "use the staging one");
    expect(await model.follow(again, "get_command")).toMatch(
      /was denied.*use the staging one.*Do not retry/s,
    );
  });

  test("held input is followed to its decision", async () => {
    const cat = await model.start({ command: ["cat"] });
    const input = { session: cat, text: "echo ask-first", keys: ["Enter"] };
    const held = await model.call("send_keys", input);
    await decide(cat, "deny", "not that");
    expect(await model.follow(held, "get_approval")).toMatch(/was denied.*not that/s);

    const again = await model.call("send_keys", input);
    await decide(cat, "approve");
    expect(await model.follow(again, "get_approval")).toContain("was approved");
    expect(await model.call("wait", { session: cat, text: "ask-first" })).toMatch(/^Done waiting/);
  });

  test("a held start is followed to its decision", async () => {
    const held = await model.call("start_session", { command: ["echo", "ask-first"] });
    expect(held).toMatch(/is starting\.\nReason: .*approv/);
    await decide(String(suggested(held, "wait").session), "deny", "not today");
    expect(await model.follow(held, "wait")).toMatch(/has exited.*not today/s);
  });

  test("a takeover stops the model until the hand-back", async () => {
    const running = await runUntil("echo begun; sleep 600", "begun");
    await daemon.sessions.control(session, { owner: "user", interrupt: true, reason: "let me look" });
    const stopped = await model.follow(running, "get_command");
    expect(stopped).toMatch(/was interrupted.*let me look.*has control/s);
    expect(await model.refused("exec", { session, command: "echo no" })).toMatch(/^Error user_has_control: /);
    expect(await model.call("read_screen", { session })).toContain("begun");

    const handedBack = model.follow(stopped, "wait");
    await daemon.sessions.control(session, { owner: "agent", reason: "fixed the config" });
    expect(await handedBack).toMatch(/^Done waiting.*fixed the config/s);
    expect(await model.call("exec", { session, command: "echo yes" })).toContain("exit code 0");
  });

  test("big output is cut to its head and tail, and the rest can be read", async () => {
    const cut = await model.call("exec", { session, command: "seq 20000" });
    expect(cut.length).toBeLessThan(9000);
    expect(cut).toMatch(/Output:\n1\n2\n.*left out.*\n19999\n20000$/s);
    const { from_line } = suggested(cut, "get_command");
    const page = await model.follow(cut, "get_command");
    expect(page).toContain(`:\n${from_line}\n`);
    expect(page.length).toBeLessThan(9000);

    const history = await model.call("read_screen", { session, scrollback: 5000 });
    expect(history.length).toBeLessThan(9000);
    expect(await model.follow(history, "read_screen")).toContain("Screen");
  });

  test("the end of a flood is given, whichever line is asked for", async () => {
    await model.call("exec", { session, command: "seq -f %0100.0f 12000" });
    const end = await model.call("get_command", { session, from_line: 11_990 });
    expect(end).toMatch(/kept only part.*012000$/s);
  });

  test("a people's session cannot be seen", async () => {
    const { id } = await daemon.sh("cat", { audience: "people" });
    expect(await model.call("list_sessions", { include_exited: true })).not.toContain(id);
    for (const tool of ["read_screen", "stop_session"])
      expect(await model.refused(tool, { session: id })).toMatch(/^Error not_found: /);
  });

  test("a refusal comes with its code, message and hint", async () => {
    expect(await model.refused("send_keys", { session, keys: ["Entre"] })).toMatch(
      /^Error invalid_request: unknown key "Entre"\nDid you mean "Enter"/,
    );
    expect(await model.refused("send_keys", { session, text: "echo hi\r" })).toMatch(/^Error use_exec: /);
    expect(await model.refused("wait", { session, text: "a", exit: true })).toContain("exactly one of");
    expect(await model.refused("start_session", { audience: "people" })).toContain("audience");
  });

  test("a cancelled call leaves its command running, to be found again", async () => {
    const [gates, cancel] = [gatesIn(scratch()), new AbortController()];
    const command = `${gates.mark("begun")}; ${gates.await("go")}; echo survived`;
    const call = model.call("exec", { session, command }, cancel.signal);
    await gates.reached("begun");
    cancel.abort();
    await expect(call).rejects.toThrow();
    gates.open("go");
    expect(await model.call("get_command", { session })).toMatch(/exit code 0.*survived/s);
  });
});
