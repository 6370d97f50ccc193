import { configuredPath, z } from "agentd/plugin";

const text = z.string().min(1);
const milliseconds = z.int().positive().max(86_400_000);

/** A path that needs no quoting, since the host's login shell may be any shell. */
export const plainPath = z.string().regex(/^[\w./][\w./-]*$/, "may have only letters, digits and . _ - /");

const hostSchema = z.strictObject({
  hostname: text.optional(),
  port: z.int().min(1).max(65_535).optional(),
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
  identityAgent: z.union([text, z.literal(false)]).optional(),
  channelsPerConnection: z.int().min(1).default(10),
  connectTimeoutMs: milliseconds.default(10_000),
  keepaliveMs: milliseconds.default(10_000),
  answerTimeoutMs: milliseconds.default(10_000),
  idleTimeoutMs: milliseconds.default(60_000),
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

/** The options with each path on the daemon's machine made absolute. */
export function withPathsFrom(configDir: string, options: Options): Options {
  const { hosts, sshFolder, identityAgent } = options;
  const absolute = (path: string): string => configuredPath(path, configDir);
  const entries = Object.entries(hosts).map(([name, host]): [string, HostOptions] => [
    name,
    { ...host, identityFile: host.identityFile && absolute(host.identityFile) },
  ]);
  return {
    ...options,
    hosts: Object.fromEntries(entries),
    sshFolder: absolute(sshFolder),
    identityAgent: identityAgent && absolute(identityAgent),
  };
}
