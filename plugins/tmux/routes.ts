import { AgentdError, Hono, type RouteEnv, readJsonBody, runningSessionOf, z } from "agentd/plugin";
import type { TmuxBackend } from "./backend.js";
import { TmuxRefusal } from "./control-client.js";
import type { PaneLink } from "./pane-link.js";

/** Commands that work within one session, and answer at once. Each has the flags that would reach beyond it. */
// biome-ignore format: a table
const COMMANDS: Record<string, string> = {
  "split-window": "I", "new-window": "k", "kill-pane": "a", "kill-window": "a",
  "select-layout": "", "next-layout": "", "resize-pane": "", "select-pane": "", "select-window": "",
  "rename-window": "", "capture-pane": "", "display-message": "I", "list-panes": "a", "list-windows": "a",
  "send-keys": "",
};

const LAYOUTS = ["even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"];

const bodySchema = z.strictObject({
  command: z
    .array(z.string().regex(/^[^\0]*$/, "cannot contain a NUL character"))
    .min(1)
    .max(1000),
});

/** The command, aimed at this session: at its program's pane, unless it names another of the session's. */
async function confine([name = "", ...args]: readonly string[], link: PaneLink): Promise<string[]> {
  const refuse = (message: string, hint: string): never => {
    throw new AgentdError("invalid_request", message, { hint });
  };
  if (!Object.hasOwn(COMMANDS, name))
    refuse(`"${name}" is not a command for one session`, `These are: ${Object.keys(COMMANDS).join(", ")}.`);

  const own = (await link.run(["list-panes", "-s", "-F", "#{pane_id} #{window_id}"])).join(" ").split(" ");
  const hint = `Give a target as two arguments, "-t" and one of: ${[...new Set(own)].join(", ")}.`;
  const flagArgs = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  for (const [at, argument] of flagArgs.entries()) {
    const flags = /^-([A-Za-z]+)/.exec(argument)?.[1] ?? "";
    if (flags.includes("t") && !(argument === "-t" && own.includes(args[at + 1] ?? "")))
      refuse("the target is not in this session", hint);
    const beyond = [...flags].find((flag) => COMMANDS[name]?.includes(flag));
    if (beyond)
      refuse(
        `${name} -${beyond} is not allowed here`,
        "It could reach beyond this session, or end its program.",
      );
  }
  // tmux 3.3 crashes, with every session in it, on a layout that is neither of these.
  const layout =
    name === "select-layout" && args.find((word, at) => args[at - 1] !== "-t" && !/^-[Enopt]+$/.test(word));
  if (typeof layout === "string" && !LAYOUTS.includes(layout) && !/^[\da-f]{4},/.test(layout)) {
    refuse(`"${layout}" is not a layout`, `Give one of ${LAYOUTS.join(", ")}, or a #{window_layout}.`);
  }
  // A new window's target is where it goes, and that is the session's next free place.
  const isAimed = flagArgs.includes("-t") || name === "new-window";
  return [name, ...(isAimed ? [] : ["-t", link.pane?.id ?? ""]), ...args];
}

export function routesOf(backend: TmuxBackend): Hono<RouteEnv> {
  return new Hono<RouteEnv>().post("/sessions/:id/commands", async (c) => {
    const { link } = await runningSessionOf(c.env, c.req.param("id"), backend);
    const { command } = await readJsonBody(c.req, bodySchema);
    try {
      return c.json({ output: (await link.run(await confine(command, link))).join("\n") });
    } catch (error) {
      if (error instanceof TmuxRefusal) throw new AgentdError("invalid_request", `tmux: ${error.message}`);
      throw error;
    }
  });
}
