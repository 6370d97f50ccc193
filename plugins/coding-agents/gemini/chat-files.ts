import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errnoOf, z } from "agentd/plugin";

/** A chat that `/clear` begins has its file within this time of the command. */
const CLEARS_WITHIN_MS = 3000;

const headerSchema = z.object({ sessionId: z.string(), startTime: z.string() });
const typedSchema = z.array(z.object({ sessionId: z.string(), message: z.string(), timestamp: z.string() }));

/** A conversation and its file. */
export interface ChatFile {
  readonly id: string;
  readonly path: string;
}

/** The CLI makes, rewrites and removes these files as it likes, so one may be missing or half written. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SyntaxError || ["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? ""))
      return undefined;
    throw error;
  }
}

const pathsIn = (folder: string) =>
  (attempt(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));

export const chatsBeside = (path: string) =>
  pathsIn(dirname(path)).filter((other) => other.endsWith(".jsonl"));

/** A file's name is its time and the start of its conversation's id. A resume adds a later one, which stays empty. */
export function findChat(projects: string, id: string): string | undefined {
  const ending = `-${id.slice(0, 8)}.jsonl`;
  return pathsIn(projects)
    .flatMap((project) => pathsIn(join(project, "chats")))
    .filter((path) => path.endsWith(ending))
    .sort((a, b) => (basename(a, ending) < basename(b, ending) ? -1 : 1))[0];
}

/**
 * The chat among `candidates` that `/clear` began in place of `chat`, after the time `since`. Teammates' chats share the folder,
 * so it is told by the CLI's record of what was typed in which conversation, and when.
 */
export function successorOf(
  chat: ChatFile,
  candidates: readonly string[],
  since: number,
): ChatFile | undefined {
  const record = join(dirname(dirname(chat.path)), "logs.json");
  const typed = typedSchema.safeParse(attempt(() => JSON.parse(readFileSync(record, "utf8")))).data;
  const last = typed?.findLast(({ sessionId }) => sessionId === chat.id);
  if (!last || Date.parse(last.timestamp) < since || !/^\/(clear|new)\b/.test(last.message)) return undefined;
  const begun = candidates.flatMap((path) => {
    const first = attempt(() => JSON.parse(readFileSync(path, "utf8").split("\n", 1).join("")));
    const header = headerSchema.safeParse(first).data;
    const delay = Date.parse(header?.startTime ?? "") - Date.parse(last.timestamp);
    return header && delay >= 0 && delay < CLEARS_WITHIN_MS ? [{ id: header.sessionId, path, delay }] : [];
  });
  return begun.sort((a, b) => a.delay - b.delay)[0];
}
