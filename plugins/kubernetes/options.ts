import { configuredPath, z } from "agentd/plugin";

const file = z.string().min(1);
const image = z.string().regex(/^\S+$/, 'expected an image, such as "node:22"');
const objectName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "expected a Kubernetes name: lower-case letters, digits and -");

const workspaceSchema = z.union(
  [
    z.strictObject({
      claim: objectName,
      folder: z.string().min(1).optional(),
      readonly: z.boolean().optional(),
    }),
    z.strictObject({
      git: z.string().min(1),
      ref: z
        .string()
        .regex(/^[^\s-]\S*$/, "expected a branch, tag or commit")
        .optional(),
    }),
  ],
  { error: "expected { claim, folder?, readonly? } or { git, ref? }" },
);

/** A request's `options`. Each replaces the config's. */
export const sessionOptionsSchema = z.strictObject({
  image: image.optional().describe("Left out, the config's."),
  workspace: workspaceSchema.optional().describe("What the pod works on. Left out, the config's."),
});

/** The config entry's `options`. */
export const optionsSchema = z.strictObject({
  kubeconfig: file.optional(),
  context: z.string().min(1).optional(),
  namespace: objectName.optional(),
  image: image.optional(),
  podTemplate: file.optional(),
  workspace: workspaceSchema.optional(),
  gitImage: image.optional(),
  enforcesNetworkPolicy: z.boolean().default(false),
  startTimeoutMs: z.int().positive().max(86_400_000).default(300_000),
  keepaliveMs: z.int().positive().max(3_600_000).default(20_000),
});

export type Options = z.output<typeof optionsSchema>;
export type Workspace = z.output<typeof workspaceSchema>;

/** The options with each path on the daemon's machine made absolute. */
export function withPathsFrom(configDir: string, options: Options): Options {
  const absolute = (path: string | undefined) => path && configuredPath(path, configDir);
  return { ...options, kubeconfig: absolute(options.kubeconfig), podTemplate: absolute(options.podTemplate) };
}
