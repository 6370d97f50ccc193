import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import {
  AgentdError,
  type Prepare,
  type PrepareContext,
  type SetupContext,
  type VariableChanges,
  z,
} from "agentd/plugin";
import { sourceVariables } from "./credentials.js";
import type { Leases } from "./leases.js";
import { type Options, type Settings, settingsSchema } from "./options.js";
import { GH_TOKENS, LEASE_VARIABLE } from "./protocol.js";
import { nameOf, type Repository } from "./repository.js";
import { folderScope, modeOf, namedScope, scopeSchema, widening } from "./scope.js";
import type { Variables } from "./variables/git-config.js";
import { managed } from "./variables/managed.js";
import { unmanaged } from "./variables/unmanaged.js";

/** Anything shorter would be found by chance in other variables. */
const SHORTEST_SECRET = 8;
const WAY_OUT = "To use the credentials that are there, start it with --git inherit.";

/** Null in inherit mode. */
const savedSchema = z.object({ version: z.literal(1), scope: scopeSchema, hasNetrc: z.boolean() }).nullable();

function changesBetween(before: Variables, after: Variables): VariableChanges {
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  return Object.fromEntries(names.map((name) => [name, after[name] ?? null]));
}

/** The step that gives a session a lease, or takes another session's away. `open` makes sure that the broker listens. */
export function stepOf(
  { name, options, stateDir }: SetupContext<Options>,
  leases: Leases,
  open: () => Promise<void>,
): Prepare<Settings> {
  const { hosts } = options;
  const sources = sourceVariables(hosts);

  /** Undefined in inherit mode. */
  async function scopeFor({
    settings,
    origin,
    cwd,
    env,
  }: PrepareContext<Settings>): Promise<Repository[] | undefined> {
    if (modeOf(settings, options) === "inherit") return undefined;
    const earlier = origin && savedSchema.parse(origin.saved)?.scope;
    if (earlier) return earlier;
    // The config's default has changed since its creator started without a lease.
    if (origin?.kind === "child") return [];
    if (settings.repositories) return namedScope(settings.repositories, hosts);
    return cwd === undefined ? [] : folderScope(cwd, unmanaged(env), hosts);
  }

  return {
    always: true,
    settings: settingsSchema,
    ownVariables: [LEASE_VARIABLE],
    widens: (asked, held = {}) => widening(asked, held, options),

    check({ settings, backend, local }) {
      if (modeOf(settings, options) === "inherit") return;
      if (!local)
        throw new AgentdError(
          "capability_missing",
          `managed Git cannot work on backend "${backend}", whose sessions cannot reach the broker on this machine`,
          { hint: `Choose a local backend. ${WAY_OUT}` },
        );
      if (hosts.length === 0)
        throw new AgentdError("prepare_failed", "managed Git needs a credential, and none is configured", {
          hint: `Add one under plugins.${name}.options.credentials. ${WAY_OUT}`,
        });
      namedScope(settings.repositories ?? [], hosts);
    },

    async setUp(context) {
      const scope = await scopeFor(context);
      if (!scope) return undefined;
      await open();
      const hasNetrc =
        Boolean(context.env.NETRC) || existsSync(join(context.env.HOME ?? homedir(), ".netrc"));
      return {
        details: { git: "managed", repositories: scope.map(nameOf).join(", ") || "none" },
        saved: { version: 1, scope: scope.map((repository) => ({ ...repository })), hasNetrc },
      };
    },

    variables({ id, saved, env, local }) {
      const held = savedSchema.parse(saved);
      // In inherit mode gh's own variables are the user's own credentials, even if the broker reads them too.
      const isWithheld = (name: string): boolean =>
        local && sources.includes(name) && !GH_TOKENS.includes(name);
      const plain = Object.fromEntries(Object.entries(unmanaged(env)).filter(([name]) => !isWithheld(name)));
      if (!held) return changesBetween(env, plain);
      const secrets = sources
        .map((name) => process.env[name]?.trim() ?? "")
        .filter(({ length }) => length >= SHORTEST_SECRET);
      const next = managed(plain, { ...held, stateDir, hosts, secrets });
      return changesBetween(env, { ...next, [LEASE_VARIABLE]: leases.issue(id, held.scope) });
    },

    undo: ({ id }) => leases.revoke(id),
  };
}
