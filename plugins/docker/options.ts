import { byteCount, configuredPath, z } from "agentd/plugin";
import { ADDRESS, ADDRESS_FORMS } from "./address.js";

// Images and containers are named in the paths of requests, so neither may hold `..`, `?` or `%`.
const image = z
  .string()
  .regex(/^[a-z\d][\w.:-]*(\/[a-z\d][\w.:-]*)*(@\w+:[a-f\d]+)?$/i, 'expected an image, such as "node:22"');
const container = z.string().regex(/^[a-z\d][\w.-]*$/i, "expected a container's name or id");
const user = z.string().regex(/^[\w.-]+(:[\w.-]+)?$/, 'expected a user, such as "node" or "1000:1000"');
const absolutePath = z.string().regex(/^\/[^\0]*$/, "must be an absolute path");
const path = z.string().min(1);
const pull = z.enum(["missing", "always", "never"]);
const mount = z.strictObject({
  source: absolutePath,
  target: absolutePath,
  readonly: z.boolean().default(false),
});

export const optionsSchema = z.strictObject({
  host: z.string().regex(ADDRESS, `expected ${ADDRESS_FORMS}`).optional(),
  image: image.default("node:22"),
  pull: pull.default("missing"),
  user: user.optional(),
  memory: byteCount.prefault("2g"),
  cpus: z.number().positive().default(2),
  pids: z.int().positive().default(1024),
  mounts: z.array(mount.extend({ source: path })).default([]),
  allow: z
    .strictObject({
      images: z.array(z.string().min(1)).optional(),
      mounts: z.array(path).optional(),
      containers: z.array(z.string().min(1)).optional(),
    })
    .default({}),
});

export const sessionOptionsSchema = z
  .strictObject({
    image: image.optional().describe("Left out, the config's."),
    pull: pull.optional().describe("When to pull the image."),
    user: user.optional().describe("Who it runs as, such as `node` or `1000:1000`."),
    workspace: z
      .union([z.boolean(), z.literal("readonly")])
      .optional()
      .describe("Whether your folder is mounted."),
    mounts: z.array(mount).optional().describe("More folders to mount."),
    container: container.optional().describe("A running container to join, in place of a new one."),
  })
  .refine(
    ({ container, user: _user, ...creation }) => !container || Object.keys(creation).length === 0,
    'a running container is used as it is, so "container" goes only with "user"',
  );

export type Options = z.output<typeof optionsSchema>;
export type SessionOptions = z.output<typeof sessionOptionsSchema>;
export type Mount = z.output<typeof mount>;

/** The options with each path on the daemon's machine made absolute. */
export function withPathsFrom(configDir: string, options: Options): Options {
  const { mounts, allow } = options;
  const absolute = (path: string): string => configuredPath(path, configDir);
  return {
    ...options,
    mounts: mounts.map((mount) => ({ ...mount, source: absolute(mount.source) })),
    allow: { ...allow, mounts: allow.mounts?.map(absolute) },
  };
}
