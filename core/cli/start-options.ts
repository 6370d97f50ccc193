import { type Command, Option } from "commander";
import { SETTING_FLAGS } from "../../config/built-in-commands.js";
import { SECURITY_LEVELS } from "../api/levels.js";
import { duration, list, pairs, positiveNumber, wholeNumber } from "./arguments.js";

export function detachKeyOption(): Option {
  return new Option("--detach-key <key>", 'the key that detaches, or "none"')
    .default("C-]")
    .env("AGENTD_DETACH_KEY");
}

/** The options of the commands that start a session. */
export function withStartOptions(command: Command): Command {
  for (const { flags, description } of SETTING_FLAGS) command.option(flags, description);
  return command
    .option("--profile <name>", "a set of these settings in the config; `agentd profiles` lists them")
    .addOption(
      new Option("-m, --mode <mode>", "the agent's own interface, or a transcript of its NDJSON").choices([
        "terminal",
        "structured",
      ]),
    )
    .option("-p, --prompt <text>", "the agent's first message")
    .option("--pane", "show it beside this terminal, and do not attach")
    .option("--no-pane", "open no pane for it")
    .option("-b, --backend <name>", 'a configured backend, or "auto"')
    .option("-n, --name <name>", "a name, unique among live sessions")
    .option("-d, --detach", "print its id, and leave it running")
    .option("--cwd <folder>", "where it starts; left out, here")
    .option("-e, --env <NAME=VALUE>", "set a variable; repeatable", pairs)
    .option("--env-file <file>", "set the variables in this file; repeatable", list)
    .option(
      "--with <PLUGIN.KEY=VALUE>",
      "a setting for a plugin that prepares sessions, as JSON or text; repeatable",
      pairs,
    )
    .option("-l, --label <KEY=VALUE>", "add a label; repeatable", pairs)
    .option(
      "-o, --option <KEY=VALUE>",
      "one of the backend's own options, as JSON or text; repeatable",
      pairs,
    )
    .option("--cols <number>", "its width; left out, this terminal's", wholeNumber)
    .option("--rows <number>", "its height; left out, this terminal's", wholeNumber)
    .option("--max-lifetime <time>", "end it after this long", duration)
    .option("--idle-timeout <time>", "end it after this long with no input or output", duration)
    .option("--memory <size>", "a limit such as 2g; needs resource_limits")
    .option("--cpus <number>", "a limit in cores; needs resource_limits", positiveNumber)
    .option("--pids <number>", "a limit on processes; needs resource_limits", wholeNumber)
    .addOption(
      new Option("--network <policy>", "needs network_policy").choices(["internet", "isolated", "host"]),
    )
    .addOption(
      new Option("--audience <who>", "no agent can see a session for people").choices(["shared", "people"]),
    )
    .addOption(new Option("--level <level>", "how closely agents are held in it").choices(SECURITY_LEVELS))
    .addOption(detachKeyOption())
    .option("--json", "as --detach, and print the session as JSON");
}
