import { type Command, Option } from "commander";
import { TOOL_SERVER } from "../../config/built-ins.js";
import { pairs } from "./arguments.js";
import { action, declarerOn, JSON_FLAG } from "./declare.js";

/** The commands that run and describe the daemon and its plugins. */
export function addDaemonCommands(program: Command): void {
  const command = declarerOn(program);
  program.commandsGroup("The daemon:");
  command(
    "serve",
    "run the daemon in the foreground",
    "serve",
    "serve --config ./agentd.config.ts --port 8000",
  )
    .option("--config <file>", "the config file")
    .option("--host <host>", "the address to listen on")
    .option("--port <number>", "the port; 0 takes any free one")
    .option("-b, --backend <backend>", "the default for new sessions")
    .option("--supervised", "a service manager runs it, and starts it again after `agentd restart`")
    .addOption(new Option("--implicit").hideHelp())
    .action(action(async () => (await import("./commands/serve.js")).serve));
  command("stop", "stop the daemon, and leave its sessions running", "stop", "stop --all")
    .option("-a, --all", "end every session too")
    .showHelpAfterError("  This stops the daemon. To end a session: agentd kill SESSION")
    .action(action(async () => (await import("./commands/stop.js")).stop));
  command(
    "restart",
    "apply the config afresh, and keep the sessions running",
    "restart",
    "restart --config ./agentd.config.ts",
  )
    .option("--config <file>", "use this config file from now on")
    .option("--force", "check only the file, and not that its plugins, port and disk work")
    .action(action(async () => (await import("./commands/restart.js")).restart));
  command(TOOL_SERVER.command, "serve sessions to an MCP client, over stdio", ...TOOL_SERVER.examples).action(
    action(async () => (await import("./commands/tool-server.js")).serveTools),
  );
  command("info", "compare the backends' capabilities", "info")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/info.js")).info));
  command("plugins", "list the plugins, with their routes and streams", "plugins")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/info.js")).plugins));
  const example = "plugin test ./my-backend.ts --option region=eu";
  declarerOn(command("plugin", "work on a plugin of your own", example))(
    "test",
    "run the conformance suite on a backend",
    example,
  )
    .argument("<module>", "a file, a package, or a built-in's name")
    .option("-o, --option <KEY=VALUE>", "one of the plugin's options, as JSON or text; repeatable", pairs)
    .option("--session-option <KEY=VALUE>", "one of its options for each session; repeatable", pairs)
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/plugin-test.js")).testPlugin));
}
