import type { Command } from "commander";
import type { PluginCommand } from "../../../config/built-in-commands.js";
import { builtInUrl } from "../../../config/built-ins.js";
import { AgentdError, isAgentdError } from "../../api/errors.js";
import type { Client } from "../../client/index.js";
import type { CommandLine } from "../../plugin/command-line.js";
import { note, paint, print, printable, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { connectOrStart } from "../start-daemon.js";
import { printTable } from "../table.js";

/** Without its plugin, a command would only learn that a route is missing. */
async function requirePlugin(client: Client, name: string): Promise<void> {
  const found = (await client.plugins()).find((plugin) => plugin.name === name);
  if (found && found.state !== "failed") return;
  const fault = found ? `has failed: ${found.reason}` : "is not configured";
  throw new AgentdError("not_found", `this needs the plugin "${name}", which ${fault}`, {
    hint: found?.hint ?? "List it under `plugins` in the config, and run `agentd restart`.",
  });
}

export async function runPluginCommand(
  { plugin, run, progress }: PluginCommand,
  command: Command,
): Promise<number | undefined> {
  const line: CommandLine = {
    client: await connectOrStart(),
    args: command.processedArgs,
    options: command.opts(),
    print,
    printJson,
    printTable,
    note,
    paint,
    printable,
  };
  const work = async (): Promise<number | undefined> =>
    (await import(builtInUrl(plugin, "commands")))[run](line);
  try {
    return await (progress === undefined ? work() : withProgress(progress, work));
  } catch (error) {
    if (isAgentdError(error) && error.code === "not_found") await requirePlugin(line.client, plugin);
    throw error;
  }
}
