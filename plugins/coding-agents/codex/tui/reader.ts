import { type Json, z } from "agentd/plugin";
import { tableOf } from "../../saved.js";
import type { Reader, Sign } from "../../terminal/index.js";
import { callOf, resultOf } from "../tools.js";
import { actionOf, type Hook, hookSchema } from "./hooks.js";
import { entryOf, lineSchema } from "./rollout.js";

/** A command that was refused or lost may never be completed. */
const MOST_CALLS = 50;

const stateSchema = z.object({
  /** The rollout of the conversation that was last given a prompt. */
  main: z.string().nullable().default(null),
  /** `awaits` is the first turn of this session. What comes before it in the file is history. */
  files: tableOf(z.object({ isSubagent: z.boolean(), awaits: z.string().nullable() })),
  /** Commands that have been logged, and have no result yet. */
  calls: z.array(z.string()).default([]),
  asked: z.int().default(0),
  requests: z.array(z.object({ id: z.string(), turn: z.string() })).default([]),
});

/** Hooks say where the rollouts are and what a dialog asks. All else is read from the rollouts, in their order. */
export class CodexReader implements Reader {
  private readonly state: z.output<typeof stateSchema>;

  constructor(saved: Json | undefined) {
    this.state = stateSchema.parse(saved ?? {});
  }

  hook(line: Json): Sign[] {
    const hook = hookSchema.parse(line);
    if (hook.hook_event_name !== "PermissionRequest") return this.follow(hook);
    const id = String(++this.state.asked);
    this.state.requests.push({ id, turn: hook.turn_id });
    return [{ type: "permission", id, action: actionOf(hook) }];
  }

  transcript(json: Json, path: string): Sign[] {
    const { state } = this;
    const file = state.files[path];
    const line = lineSchema.safeParse(json).data;
    if (!file || !line) return [];
    if (file.awaits === line.payload.turn_id) file.awaits = null;
    const entry = file.awaits === null ? entryOf(line) : undefined;
    if (!entry) return [];
    if ("command" in entry) {
      state.calls = [...state.calls, entry.command.id].slice(-MOST_CALLS);
      return [callOf({ id: entry.command.id, name: "shell", summary: entry.command.script })];
    }
    if ("use" in entry) {
      const wasLogged = state.calls.includes(entry.use.id);
      state.calls = state.calls.filter((id) => id !== entry.use.id);
      return wasLogged ? [resultOf(entry.use)] : [callOf(entry.use), resultOf(entry.use)];
    }
    const closed = entry.sign.type === "turn_end" ? this.closeRequests(line.payload.turn_id) : [];
    // A subagent's turns and words are not the agent's.
    return file.isSubagent && entry.sign.type !== "usage" ? closed : [...closed, entry.sign];
  }

  save(): Json {
    return this.state;
  }

  private follow({ transcript_path: path, agent_id, turn_id, session_id }: Hook): Sign[] {
    const { files, main } = this.state;
    if (!path || path === main || files[path]?.isSubagent) return [];
    files[path] = { isSubagent: Boolean(agent_id), awaits: turn_id };
    const follow: Sign = { type: "follow", path, from: "start" };
    if (agent_id) return [follow];
    this.state.main = path;
    const left: Sign[] = main ? [{ type: "unfollow", path: main }] : [];
    return [...left, { type: "conversation", id: session_id }, follow];
  }

  private closeRequests(ofTurn: string | null | undefined): Sign[] {
    const { requests } = this.state;
    this.state.requests = requests.filter(({ turn }) => turn !== ofTurn);
    return requests.filter(({ turn }) => turn === ofTurn).map(({ id }) => ({ type: "permission_end", id }));
  }
}
