import type { Command } from "commander";
import { PLUGIN_COMMANDS } from "../../config/built-in-commands.js";
import { action, declarerOn } from "./declare.js";

/** The commands that built-in plugins bring. */
export function addPluginCommands(program: Command): void {
  program.commandsGroup("Git:");
  for (const declared of PLUGIN_COMMANDS) {
    const command = declarerOn(program)(declared.name, declared.description, ...declared.examples);
    for (const argument of declared.args) command.argument(...argument);
    for (const option of declared.options) command.option(...option);
    command.action(
      action(
        async () => async () =>
          (await import("./commands/plugin-command.js")).runPluginCommand(declared, command),
      ),
    );
  }
}
