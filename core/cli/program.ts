import { Command } from "commander";
import { VERSION } from "../api/version.js";
import { addAgentCommands } from "./program-agents.js";
import { addControlCommands } from "./program-control.js";
import { addDaemonCommands } from "./program-daemon.js";
import { addPluginCommands } from "./program-plugins.js";
import { addSessionCommands } from "./program-sessions.js";

const GROUPS = [
  addSessionCommands,
  addAgentCommands,
  addPluginCommands,
  addControlCommands,
  addDaemonCommands,
];

/**
 * Every command with its arguments. What each does is in `commands/`.
 * Declaring them all takes a while, so the groups after that of `wanted` are left out.
 */
export function buildProgram(wanted?: string): Command {
  const program = new Command("agentd")
    .description("Real terminals for coding agents, which people can watch, steer and take over.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "agentd:")) });
  for (const addGroup of GROUPS) {
    addGroup(program);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  return program;
}
