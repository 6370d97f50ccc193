import { within } from "../../api/deadline.js";
import { announcementOf } from "./announcement.js";
import { hello } from "./dialect.js";
import { tidyingFor } from "./echo.js";
import { FISH } from "./fish.js";
import { POSIX } from "./posix.js";
import type { Shell } from "./shell.js";

const FIRST_PROMPT_MS = 3000;

/**
 * Gives a shell exec's functions. The prompts that follow these lines are hidden, so viewers keep the one they have.
 * A shell that is slow to start may have drawn none yet, and then the last of them is shown.
 */
export async function install({ session, channel, prompt }: Shell): Promise<void> {
  const { id } = session;
  // The alternate screen that `tidying` uses is not for viewers.
  channel.hide(/agentd|\[\?1049/);
  const { column } = await session.terminal.inputState();
  const tidying = await tidyingFor(session);
  const greeting = hello(id, tidying.hello(hello(id, tidying.hello(""))));
  const dialect = await channel.ask(greeting, "hello", ({ fields }) => (fields[0] === "\\" ? FISH : POSIX));
  await channel.ask(dialect.loader(id), "ready", () => undefined);
  const { installed, next } = await channel.ask(
    dialect.script(id, tidying.installed),
    "installed",
    ({ fields }) => {
      if (column === 0) channel.drop();
      return { installed: announcementOf(fields), next: prompt.next };
    },
  );
  if (installed.isInteractive) await within(FIRST_PROMPT_MS, next, () => undefined);
  if (!prompt.isAnnounced) prompt.announced(installed);
  await prompt.drawn;
}
