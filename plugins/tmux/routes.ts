import {
  AgentdError,
  ControlRefusal,
  Hono,
  isAgentdError,
  type RouteEnv,
  readJsonBody,
  runningSessionOf,
  z,
} from "agentd/plugin";
import type { TmuxBackend } from "./backend.js";
import { PANE } from "./pane.js";

/** Commands that answer at once, and leave the control client as it is. */
// biome-ignore format: a list
const COMMANDS = [
  "split-window", "new-window", "kill-pane", "kill-window", "select-layout", "next-layout", "resize-pane",
  "select-pane", "select-window", "rename-window", "capture-pane", "display-message", "list-panes",
  "list-windows", "send-keys",
];
const LAYOUTS = ["even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"];

const bodySchema = z.strictObject({
  command: z
    .array(z.string().regex(/^[^\0]*$/, "cannot contain a NUL character"))
    .min(1)
    .max(1000),
});

/** The command, aimed at the program's pane. tmux takes the last `-t`, so the caller's own wins. */
function aimed([name = "", ...args]: readonly string[]): string[] {
  if (!COMMANDS.includes(name)) {
    throw new AgentdError("invalid_request", `"${name}" cannot be run here`, {
      hint: `These can: ${COMMANDS.join(", ")}.`,
    });
  }
  // tmux 3.3 crashes on a layout that is neither a name nor begins with a checksum.
  const layouts =
    name === "select-layout"
      ? args.filter((word, at) => args[at - 1] !== "-t" && !/^-[Enopt]$/.test(word))
      : [];
  const unknown = layouts.find((layout) => !LAYOUTS.includes(layout) && !/^[\da-f]{4},/.test(layout));
  if (unknown !== undefined) {
    throw new AgentdError("invalid_request", `"${unknown}" is not a layout`, {
      hint: `Give one of ${LAYOUTS.join(", ")}, or a #{window_layout}.`,
    });
  }
  // A new window's target is where it goes, and that is the next free place.
  return name === "new-window" ? [name, ...args] : [name, "-t", PANE, ...args];
}

/** tmux fills a format in from the session's variables too, and their values must stay out of the API. */
function refuseVariables(command: readonly string[], environment: readonly string[]): void {
  const named = command.flatMap(
    (word) => /#\{.*/s.exec(word.slice(0, word.lastIndexOf("}") + 1))?.[0].match(/[\w.-]+/g) ?? [],
  );
  const variable = named.find((name) => environment.some((line) => line.startsWith(`${name}=`)));
  if (variable !== undefined)
    throw new AgentdError("invalid_request", `a format may not name the session's variable ${variable}`);
}

export function routesOf(backend: TmuxBackend): Hono<RouteEnv> {
  return new Hono<RouteEnv>().post("/sessions/:id/commands", async (c) => {
    const { link } = await runningSessionOf(c.env, c.req.param("id"), backend);
    const command = aimed((await readJsonBody(c.req, bodySchema)).command);
    try {
      if (command.some((word) => word.includes("#{")))
        refuseVariables(command, (await link.run(["show-environment"])).map(String));
      return c.json({ output: (await link.run(command)).join("\n") });
    } catch (error) {
      if (isAgentdError(error)) throw error;
      if (error instanceof ControlRefusal) throw new AgentdError("invalid_request", `tmux: ${error.message}`);
      throw new AgentdError("session_not_running", "tmux closed the connection before it answered", {
        cause: error,
      });
    }
  });
}
