import { z } from "zod";
import { ROLES } from "./roles.js";
import { capabilitiesSchema, sessionSchema } from "./session.js";

const access = z
  .enum([...ROLES, "public", "custom"])
  .describe("The least role, or `custom` for its own check.");

export const pluginSchema = z.object({
  name: z.string(),
  state: z.enum(["ready", "unavailable", "failed"]),
  reason: z.string().optional(),
  hint: z.string().optional(),
  detail: z.string().optional().describe("What its probe found, such as a version."),
  capabilities: capabilitiesSchema.optional().describe("Backends only."),
  local: z.boolean().optional().describe("True for a backend whose sessions run on the daemon's machine."),
  routes: z.array(z.object({ method: z.string(), path: z.string(), access })),
  streams: z.array(z.object({ path: z.string(), access })),
});

export const backendCapabilitiesSchema = z.object({ backend: z.string(), capabilities: capabilitiesSchema });

export const daemonSchema = z.object({
  version: z.string(),
  pid: z.int(),
  url: z.string(),
  public_url: z.string().nullable(),
  home: z.string().nullable().describe("The path of its console for people, if a plugin has one."),
  started_at: z.iso.datetime(),
  state_dir: z.string(),
  config_file: z.string().nullable(),
  backend: z.string().describe("The default for new sessions; may be `auto`."),
  notices: z.array(z.string()).describe("Choices made at the start that the user should know of."),
  warnings: z.array(z.string()).describe("What is degraded now."),
});

export const stopDaemonSchema = z.strictObject({
  all: z.boolean().optional().describe("End every session first."),
  restart: z.boolean().optional().describe("Exit with status 75, so that a service manager starts it again."),
});

export const stopResultSchema = z.object({
  left_running: z.array(sessionSchema),
  ended: z.array(sessionSchema),
  unreached: z
    .array(sessionSchema)
    .describe("They were to be ended, but were out of reach or would not stop."),
  warnings: z.array(z.string()),
});

/** A configured plugin and how it is doing. */
export type PluginInfo = z.output<typeof pluginSchema>;

/** A backend's name with its capabilities. */
export type BackendCapabilities = z.output<typeof backendCapabilitiesSchema>;

/** The running daemon. */
export type DaemonInfo = z.output<typeof daemonSchema>;

/** What stopping the daemon did to its live sessions. */
export type StopResult = z.output<typeof stopResultSchema>;
