import { type Client, createClient } from "agentd/client";
import { type Launch, type NewLogEntry, typeable, z } from "agentd/plugin";
import type { InProcessSession, Message, MessageHandler } from "./api.js";
import type { Inbox, Outcome } from "./inbox.js";

// An agent may be plain JavaScript, so what it passes is checked, and a mistake is thrown back at it.
const tokens = z.int().min(0).nullish();
const usageSchema = z.strictObject({
  input_tokens: tokens,
  output_tokens: tokens,
  cost_usd: z.number().min(0).nullish(),
});
const entrySchema = z.strictObject({ kind: z.string().min(1), text: z.string(), data: z.json().optional() });

function checked<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new TypeError(`${what} is not valid: ${z.prettifyError(error)}`);
  return data;
}

/** The part of a session that its run provides. */
interface Outlet extends Pick<InProcessSession, "signal" | "write"> {
  log(entry: NewLogEntry): void;
}

async function outcomeOf(handler: MessageHandler, message: Message): Promise<Outcome> {
  try {
    const answer = await handler(message);
    return { answer: typeof answer === "string" ? answer : undefined };
  } catch (thrown) {
    return { thrown };
  }
}

/** What an agent's function is given. */
export function sessionOf(
  { id, command, cwd, env }: Launch & { readonly cwd: string },
  inbox: Inbox,
  { signal, write, log }: Outlet,
): InProcessSession {
  const print = (text: string): Promise<void> => write(`${text}\n`);
  let client: Client | undefined;
  return {
    id,
    args: command.slice(1),
    cwd,
    env,
    signal,
    print,
    write: (text) => write(String(text)),
    log: (entry) =>
      log(
        typeof entry === "string"
          ? { kind: "notice", text: entry }
          : checked(entrySchema, entry, "the log entry"),
      ),
    addUsage: (usage) => inbox.report({ type: "usage", usage: checked(usageSchema, usage, "the usage") }),

    get client() {
      const { AGENTD_URL: url, AGENTD_TOKEN: token } = env;
      if (!url || !token) throw new Error("this session has no token of its own, and so no client");
      client ??= createClient({ url, token });
      return client;
    },

    async serve(handler, { count = Number.POSITIVE_INFINITY } = {}) {
      for (let left = count; left > 0; left--) {
        const message = await inbox.next();
        if (!message) return;
        // The conversation is shown, so that a pane has something to watch even if the agent prints nothing.
        void print(`\x1b[1m${typeable(`${message.from}> ${message.text}`)}\x1b[0m`);
        const outcome = await outcomeOf(handler, message);
        const hasFailed = "thrown" in outcome && !message.signal.aborted;
        if ("answer" in outcome && outcome.answer) void print(typeable(outcome.answer));
        inbox.finish(outcome, left > 1 && !hasFailed);
        if (hasFailed) throw outcome.thrown;
      }
    },
  };
}
