import { Argument, type Command, Option } from "commander";
import { action, declarerOn, JSON_FLAG } from "./declare.js";

/** The commands that set agentd up, and find what is wrong. */
export function addSetupCommands(program: Command): void {
  const command = declarerOn(program);
  program.commandsGroup("Setting up:");
  command("init", "write a commented config for what is on this machine", "init", "init --print")
    .option("--force", "replace the config that is there, and keep that as a .bak file")
    .addOption(new Option("--print", "print it, and write nothing").conflicts("force"))
    .action(action(async () => (await import("./commands/init.js")).init));

  const config = declarerOn(
    command("config", "check the config, or print its path", "config check", "config path"),
  );
  config(
    "check",
    "report all of a config's mistakes, and start nothing",
    "config check",
    "config check ./agentd.config.ts --json",
  )
    .argument("[file]", "left out, the one that the daemon uses")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/config.js")).check));
  config("path", "print the path of the config that the daemon uses", "config path")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/config.js")).path));

  command("doctor", "say what is missing, and how to get it", "doctor")
    .option("--config <file>", "try this config file")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/doctor.js")).doctor));
  command(
    "completion",
    "print the script that makes Tab complete agentd's commands",
    'eval "$(agentd completion bash)"    # in ~/.bashrc',
    'eval "$(agentd completion zsh)"     # in ~/.zshrc',
    "agentd completion fish | source     # in ~/.config/fish/config.fish",
  )
    .addArgument(new Argument("<shell>", "your shell").choices(["bash", "zsh", "fish"]))
    .addOption(new Option("--line <text>", "for the script: what has been typed").hideHelp())
    .action(action(async () => (await import("./commands/completion.js")).completion));
  program.helpCommand("help [command]", "show a command's options and examples");
}
