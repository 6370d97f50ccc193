import { Command } from "commander";
import { VERSION } from "../api/version.js";
import { examplesText } from "./declare.js";
import { addAgentCommands } from "./program-agents.js";
import { addControlCommands } from "./program-control.js";
import { addDaemonCommands } from "./program-daemon.js";
import { addPluginCommands } from "./program-plugins.js";
import { addSessionCommands } from "./program-sessions.js";
import { addSetupCommands } from "./program-setup.js";

const GROUPS = [
  addSessionCommands,
  addAgentCommands,
  addPluginCommands,
  addControlCommands,
  addDaemonCommands,
  // Last, so that `completion` finds every command declared.
  addSetupCommands,
];

const EXAMPLES = [
  "run",
  'run -d --name fixer --agent claude --prompt "fix the tests"',
  "ls",
  "open",
  "run --help",
];

/** What other tools call these commands, which no likeness of spelling would find. */
// biome-ignore format: a table
const OTHER_WORDS = new Map(Object.entries({
  list: "ls", ps: "ls", sessions: "ls", new: "run", start: "run", rm: "kill --rm", status: "info",
  console: "open", check: "config check", version: "--version",
}));

/** One of commander's errors, in the form of agentd's own. */
function reworded(text: string, wanted: string | undefined): string {
  const [, unknown = ""] = /^error: unknown command '(.*)'/.exec(text) ?? [];
  const meant = unknown === wanted && OTHER_WORDS.get(unknown);
  const hinted = meant ? text.replace(/\n.*/s, `\n(Did you mean ${meant}?)\n`) : text;
  return hinted.replace(/^error:/, "agentd:").replace(/^\((Did you mean .*)\)$/m, "  $1");
}

/**
 * Every command with its arguments. What each does is in `commands/`.
 * Declaring them all takes a while, so the groups after that of `wanted` are left out.
 */
export function buildProgram(wanted?: string): Command {
  const program = new Command("agentd")
    .description("Real terminals for coding agents, which people can watch, steer and take over.")
    .usage("<command> [options]")
    .version(VERSION, "-V, --version", "print the version")
    .helpOption("-h, --help", "show this help")
    .enablePositionalOptions()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(reworded(text, wanted)) })
    .showHelpAfterError("  `agentd --help` lists the commands. Options go after the command.")
    .addHelpText("after", examplesText(EXAMPLES));
  for (const addGroup of GROUPS) {
    addGroup(program);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  return program;
}
