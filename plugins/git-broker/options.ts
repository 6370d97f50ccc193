import { type Secret, secretSchema, z } from "agentd/plugin";

const HOST = /^(https?:\/\/)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?\/?$/i;
const modeSchema = z.enum(["managed", "inherit"]);

const appSchema = z.strictObject({
  id: z.union([z.int().positive(), z.string().min(1)]),
  key: secretSchema,
  api: z.url({ protocol: /^https?$/ }).optional(),
  permissions: z.record(z.string(), z.enum(["read", "write", "admin"])).optional(),
});

const sourceSchema = z
  .strictObject({
    token: secretSchema.optional(),
    app: appSchema.optional(),
    username: z
      .string()
      .regex(/^[^\s:]+$/, "cannot have a space or a colon")
      .default("x-access-token"),
  })
  .transform(({ token, app, username }, context) => {
    if (token && !app) return { username, source: { token } };
    if (app && !token) return { username, source: { app } };
    context.addIssue("needs either token or app");
    return z.NEVER;
  });

export type App = z.output<typeof appSchema>;

/** A host for which the broker has a credential. */
export interface Host {
  /** With its port, if that is not the protocol's own. */
  readonly name: string;
  readonly origin: string;
  readonly username: string;
  readonly source: { readonly token: Secret } | { readonly app: App };
}

export const optionsSchema = z
  .strictObject({ mode: modeSchema.optional(), credentials: z.record(z.string(), sourceSchema).default({}) })
  .prefault({})
  .transform(({ mode, credentials }, context) => {
    const hosts = Object.entries(credentials).flatMap(([key, entry]): Host[] => {
      const address = key.includes("://") ? key : `https://${key}`;
      if (HOST.test(key) && URL.canParse(address)) {
        const { host, origin } = new URL(address);
        return [{ name: host, origin, ...entry }];
      }
      context.addIssue({
        code: "custom",
        path: ["credentials", key],
        message: "expected a host, such as github.com",
      });
      return [];
    });
    return { hosts, mode: mode ?? (hosts.length > 0 ? "managed" : "inherit") };
  });

export type Options = z.output<typeof optionsSchema>;

/** A session's entry in `with`. On a command line, the repositories are one text with commas. */
export const settingsSchema = z
  .strictObject({
    mode: modeSchema.optional(),
    repositories: z
      .union([z.array(z.string()), z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean))])
      .optional(),
  })
  .prefault({});

export type Settings = z.output<typeof settingsSchema>;
