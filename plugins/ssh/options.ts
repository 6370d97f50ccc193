import { z } from "agentd/plugin";

const text = z.string().min(1);
const seconds = z.number().positive().max(86_400);

/** A path that needs no quoting, since the host's login shell may be any shell. */
export const plainPath = z.string().regex(/^[\w./][\w./-]*$/, "may have only letters, digits and . _ - /");

const hostSchema = z.strictObject({
  hostname: text.optional(),
  port: z.number().int().min(1).max(65_535).optional(),
  user: text.optional(),
  identityFile: text.optional(),
  jump: text.optional(),
  tmux: z.union([text, z.literal(false)]).default("tmux"),
  folder: plainPath.default(".agentd-ssh"),
});

export const optionsSchema = z.strictObject({
  hosts: z.record(text, hostSchema).default({}),
  defaultHost: text.optional(),
  sshFolder: text.default("~/.ssh"),
  agent: z.union([text, z.literal(false)]).optional(),
  channelsPerConnection: z.number().int().min(1).default(10),
  connectSeconds: seconds.default(10),
  keepaliveSeconds: seconds.default(10),
  answerSeconds: seconds.default(10),
  idleSeconds: seconds.default(60),
});

export const sessionOptionsSchema = z.strictObject({
  host: text.optional().describe("A host's name in the config, or in your ssh config."),
});

/** The plugin's config entry. */
export type Options = z.output<typeof optionsSchema>;

/** One host in that entry. What it leaves out comes from the ssh config. */
export type HostOptions = z.output<typeof hostSchema>;

/** The options of a host that only the ssh config names. */
export const UNLISTED_HOST: HostOptions = hostSchema.parse({});
