import { z } from "agentd/plugin";

const DEFAULT_WAIT_MS = 30_000;
/** The SDK's client, and some releases of Codex, give a call up after 60 s. */
const LONGEST_WAIT_MS = 50_000;

export const session = z.string().min(1).describe("The session's id or name.");

/** What both tools that start a session take. */
export const start = {
  name: z.string().optional().describe("A short name, unique among live sessions, that people will see."),
  cwd: z.string().optional().describe("The folder to start in."),
  backend: z.string().optional().describe("Where it runs. Leave it out unless you were told a name."),
  profile: z
    .string()
    .optional()
    .describe("A set of settings in the daemon's config. Leave it out unless you were told a name."),
};

/** An empty text or list counts as left out, as some models fill in every argument. */
export function filled<Value extends { readonly length: number }>(
  value: Value | undefined,
): Value | undefined {
  return value?.length ? value : undefined;
}

/** The arguments of `start`, as fields of a request. */
export function startFields({ name, cwd, backend, profile }: Partial<Record<keyof typeof start, string>>) {
  return { name: filled(name), cwd: filled(cwd), backend: filled(backend), profile: filled(profile) };
}

/** Too long a wait is shortened rather than refused, as the result says how to go on waiting. */
export const waitMs = z
  .int()
  .min(0)
  .default(DEFAULT_WAIT_MS)
  .overwrite((ms) => Math.min(ms, LONGEST_WAIT_MS))
  .describe(`How long this call may wait, up to ${LONGEST_WAIT_MS}. Nothing is stopped when it is over.`);

export const lineRange = {
  from_line: z.int().min(1).optional().describe("The first line to give, counted from 1."),
  to_line: z
    .int()
    .min(1)
    .optional()
    .describe("The last line to give. Use it to read lines that were left out."),
};
