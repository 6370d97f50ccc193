import type { SessionFilter, SessionInfo } from "../../client/index.js";
import { connect } from "../connect.js";
import { count, note, paint, print, printable, printJson, shellWord } from "../output.js";
import { type Cell, printTable } from "../table.js";

const ENDED_SHOWN = 10;
// biome-ignore format: a table
const AGES = [["d", 86_400], ["h", 3600], ["m", 60]] as const;

function stateOf({ state, exit }: SessionInfo): Exclude<Cell, string> {
  if (!exit) return [state, state === "running" ? "green" : "yellow"];
  const status = exit.signal ?? exit.code;
  return [status === null ? "exited" : `exited (${status})`, exit.code ? "red" : "dim"];
}

function ageOf({ created_at }: SessionInfo): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(created_at)) / 1000);
  const [unit, size] = AGES.find(([, least]) => seconds >= least) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

const commandOf = ({ command }: SessionInfo): string => command.map(shellWord).join(" ");

export async function ls({
  json,
  all,
  ...filter
}: SessionFilter & { json?: boolean; all?: boolean }): Promise<void> {
  const sessions = await connect().sessions.list(filter);
  if (json) return printJson({ sessions });
  if (sessions.length === 0) return note("no sessions; `agentd run` starts one");

  const ended = sessions
    .filter(({ exit }) => exit)
    .sort((a, b) => Date.parse(a.ended_at ?? "") - Date.parse(b.ended_at ?? ""));
  const hidden = new Set(all || filter.state ? [] : ended.slice(0, -ENDED_SHOWN));
  const shown = sessions.filter((session) => !hidden.has(session));
  printTable(
    ["ID", "NAME", "BACKEND", "STATE", "AGE", "COMMAND"],
    shown.map((session) => [
      session.id,
      session.name ?? "-",
      session.backend,
      stateOf(session),
      ageOf(session),
      commandOf(session),
    ]),
    { fit: true },
  );
  if (hidden.size > 0) note(`and ${count(hidden.size, "session")} that ended earlier; --all shows them`);
  for (const { id, state, reason, warnings } of shown) {
    if (state === "disconnected") note(`${id} is disconnected: ${reason}`);
    for (const warning of warnings) note(`warning: ${id}: ${warning}`);
  }
}

export async function show(id: string, { json }: { json?: boolean }): Promise<void> {
  const session = await connect().sessions.get(id);
  if (json) return printJson(session);
  const fields: [string, string | null][] = [
    ["id", session.id],
    ["name", session.name],
    ["backend", session.backend],
    ["state", stateOf(session)[0]],
    ["reason", session.reason],
    ["command", commandOf(session)],
    ["folder", session.cwd],
    ["size", `${session.cols}x${session.rows}`],
    ["viewers", String(session.viewers)],
    [
      "labels",
      Object.entries(session.labels)
        .map((pair) => pair.join("="))
        .join(", "),
    ],
    ["created", `${session.created_at} by ${session.created_by}`],
    ["ended", session.ended_at],
    ...Object.entries(session.exit ? {} : session.details),
    ...session.warnings.map((warning): [string, string] => ["warning", warning]),
  ];
  const present = fields.filter(([, value]) => value);
  const width = Math.max(...present.map(([label]) => label.length));
  for (const [label, value] of present)
    print(`${paint("bold", printable(label).padEnd(width))}  ${printable(value ?? "")}`);
}
