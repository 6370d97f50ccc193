import type { Command } from "commander";
import { list, wholeNumber } from "./arguments.js";
import { action, declarerOn, JSON_FLAG, SESSION, timeoutOption } from "./declare.js";
import { withStartOptions } from "./start-options.js";

const load = () => import("./commands/agents.js");

/** The commands for coding agents. Starting one is `run --agent`. */
export function addAgentCommands(program: Command): void {
  const command = declarerOn(program);
  program.commandsGroup("Coding agents:");
  command("agents", "list the agents that --agent can name", "agents")
    .option(...JSON_FLAG)
    .action(action(async () => (await load()).agents));
  command(
    "message",
    "send an agent a prompt, which is submitted in its turn",
    'message fixer "now add a test"',
    "message fixer --wait < task.md",
  )
    .argument(...SESSION)
    .argument("[text...]", "left out, standard input")
    .option("-w, --wait", "wait for the turn's end, and print the answer")
    .addOption(timeoutOption().implies({ wait: true }))
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/messages.js")).message));
  command(
    "messages",
    "list a session's messages, or wait for one's answer",
    "messages fixer",
    "messages fixer k3v9x2ab",
  )
    .argument(...SESSION)
    .argument("[message]", "a message's id")
    .option("--limit <number>", "how many of the latest to list", wholeNumber)
    .addOption(timeoutOption())
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/messages.js")).messages));
  command("interrupt", "stop an agent's turn, or take a message out of the queue", "interrupt fixer")
    .argument(...SESSION)
    .argument("[message]", "a message's id; left out, the turn under way")
    .action(action(async () => (await import("./commands/messages.js")).interrupt));
  withStartOptions(
    command(
      "resume",
      "continue an ended agent's conversation in a new session",
      "resume fixer",
      'resume fixer -d --prompt "go on"',
    ).argument(...SESSION),
  ).action(action(async () => (await import("./commands/run.js")).resume));
  command(
    "usage",
    "add up the tokens and cost that agents have reported",
    "usage",
    "usage fixer",
    "usage --by team",
  )
    .argument("[session]", "its id or name; left out, all")
    .option("-l, --label <KEY[=VALUE]>", "only sessions with this label; repeatable", list)
    .option("--by <key>", "a sum for each value of this label")
    .option(...JSON_FLAG)
    .action(action(async () => (await load()).usage));
}
