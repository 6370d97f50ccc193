import { text as readAll } from "node:stream/consumers";
import { AgentdError } from "../../api/errors.js";
import { quoted } from "../../api/shell-quoting.js";
import { type Client, type CommandInfo, hasEnded } from "../../client/index.js";
import { connect } from "../connect.js";
import { DENIED, INTERRUPTED, TIMED_OUT } from "../exit-status.js";
import { note, paint, print, printable, printError, printJson, RISK_STYLES } from "../output.js";
import { OutputFollower } from "../output-follower.js";
import { connectOrStart } from "../start-daemon.js";
import { printTable } from "../table.js";

const POLL_MS = 150;
const STATUSES = { denied: DENIED, interrupted: INTERRUPTED, timed_out: TIMED_OUT };
/** As `timeout` and `docker` report a failure of their own. */
const UNKNOWN_STATUS = 125;

async function shellTextOf(words: readonly string[]): Promise<string> {
  if (words.length > 1) return words.map(quoted).join(" ");
  if (words[0] !== undefined) return words[0];
  if (!process.stdin.isTTY) return readAll(process.stdin);
  throw new AgentdError("invalid_request", "there is no command", { hint: "Give one, or pipe it in." });
}

function statusOf({ state, exit_code }: CommandInfo): number {
  return state === "denied" || state === "interrupted" || state === "timed_out"
    ? STATUSES[state]
    : (exit_code ?? UNKNOWN_STATUS);
}

/** Prints a command's output as it comes, and gives the status to exit with. */
async function follow(client: Client, first: CommandInfo, json: boolean | undefined): Promise<number> {
  const output = new OutputFollower(process.stdout.isTTY ? "\r\x1b[K" : "\n");
  let command = first;
  let told: string | null = null;
  for (;;) {
    const { session_id, id, state, reason, approval_id } = command;
    if (!json) process.stdout.write(output.next(command));
    if (reason && reason !== told) {
      const what =
        state === "awaiting_approval" ? `waiting for approval ${approval_id}` : state.replace("_", " ");
      if (output.isMidLine && process.stdout.isTTY) process.stderr.write("\n");
      note(`${what}: ${reason}`);
    }
    told = reason;
    if (hasEnded(command)) break;
    command = await client.commands.get(session_id, id, { wait_ms: state === "running" ? POLL_MS : 1000 });
  }
  if (json) printJson(command);
  else if (command.truncated)
    note("some of the output may be left out; `agentd recording` has what the terminal showed");
  return statusOf(command);
}

export async function exec(
  session: string,
  words: string[],
  { timeout, detach, json }: { timeout?: number; detach?: boolean; json?: boolean },
): Promise<number> {
  const client = connect();
  const command = await client.commands.exec(session, {
    command: await shellTextOf(words),
    wait_ms: 0,
    timeout_ms: timeout && Math.ceil(timeout * 1000),
  });
  if (detach && command.state !== "denied") {
    if (json) printJson(command);
    else print(command.id);
    return 0;
  }
  // The first Ctrl-C stops the command. A second leaves at once.
  process.once(
    "SIGINT",
    () => void client.commands.interrupt(command.session_id, command.id).catch(printError),
  );
  return follow(client, command, json);
}

export async function commands(
  session: string,
  id: string | undefined,
  { limit, json }: { limit?: number; json?: boolean },
): Promise<number> {
  const client = connect();
  if (id !== undefined) return follow(client, await client.commands.get(session, id), json);
  const found = await client.commands.list(session, { limit });
  if (json) printJson({ commands: found });
  else if (found.length === 0) note("no commands; `agentd exec` runs one");
  else {
    const rows = found.map(({ id, state, exit_code, risk, created_by, command }) => [
      id,
      exit_code === null ? state : `${state} (${exit_code})`,
      [risk.level, RISK_STYLES[risk.level]] as const,
      created_by,
      command,
    ]);
    printTable(["ID", "STATE", "RISK", "BY", "COMMAND"], rows, { fit: true });
  }
  return 0;
}

export async function risk(words: string[], { json }: { json?: boolean }): Promise<void> {
  const text = await shellTextOf(words);
  const rated = await (await connectOrStart()).risk(text);
  if (json) return printJson(rated);
  print(paint(RISK_STYLES[rated.level], rated.level));
  for (const reason of rated.reasons) print(`  ${printable(reason)}`);
}
