import { type Command, Option } from "commander";
import { duration, list, wholeNumber } from "./arguments.js";
import { action, declarerOn, JSON_FLAG, SESSION, timeoutOption } from "./declare.js";
import { detachKeyOption, withSessionOptions, withStartOptions } from "./start-options.js";

/** The commands that start, show, drive and end sessions. */
export function addSessionCommands(program: Command): void {
  const command = declarerOn(program);
  program.commandsGroup("Sessions:");
  withStartOptions(
    command(
      "run",
      "start a session and attach to it",
      "run",
      "run -d --name app -- npm run dev",
      'run --agent claude --prompt "fix the tests"',
    )
      .argument(
        "[command...]",
        "the program and its arguments, after all of agentd's options; left out, your shell. With --agent, the agent's arguments",
      )
      .passThroughOptions(),
    new Option("-a, --agent <agent>", "a coding agent; `agentd agents` lists them"),
  ).action(action(async () => (await import("./commands/run.js")).run));
  withSessionOptions(
    command(
      "shell",
      "open a terminal with a session's place and variables",
      "shell fixer",
      "shell fixer -- git status",
    )
      .argument(...SESSION)
      .argument("[command...]", "left out, a shell"),
  ).action(action(async () => (await import("./commands/run.js")).shell));
  command("profiles", "list the profiles that --profile can name", "profiles")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/profiles.js")).profiles));
  command("ls", "list the sessions", "ls", "ls --state running --label team=app")
    .option("-a, --all", "show every ended session, and not only the latest")
    .addOption(
      new Option("--state <state>", "only in this state").choices([
        "starting",
        "running",
        "disconnected",
        "exited",
      ]),
    )
    .option("-l, --label <KEY[=VALUE]>", "only with this label; repeatable", list)
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/ls.js")).ls));
  command("show", "show one session, and how to reach it without agentd", "show app")
    .argument(...SESSION)
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/ls.js")).show));
  command("attach", "join a session's terminal; Ctrl-] detaches", "attach app", "attach --readonly app")
    .argument("[session]", "its id or name; left out, the only live one")
    .option("-r, --readonly", "watch, and send nothing")
    .addOption(detachKeyOption())
    .action(action(async () => (await import("./commands/attach.js")).attach));
  command("open", "sign a browser in to the console", "open", "open fixer", "open --phone")
    .argument("[session]", "the session to open at")
    .option("--phone", "print a QR code for another device, on server.publicUrl")
    .option("--print", "print the link, and open no browser")
    .option("-n, --name <name>", "what logs, and the list of tokens, call that browser")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/open.js")).open));
  command("screen", "print a session's screen", "screen app", "screen app --scrollback 500")
    .argument(...SESSION)
    .option("-s, --scrollback <lines>", "put this much history before it", wholeNumber)
    .option("--unwrap", "join the lines that the terminal wrapped")
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/terminal.js")).screen));
  command(
    "send",
    "type text and Enter, or keys, into a session",
    'send app "npm test"',
    "send app -- ls -l",
    "send app --keys C-c",
    "send app --keys Up Enter",
  )
    .argument(...SESSION)
    .argument("[text...]", "left out, standard input as it is")
    .option("-k, --keys <keys...>", "keys such as C-c, Up or Enter, sent after the text in place of Enter")
    .option("-n, --no-enter", "do not press Enter")
    .action(action(async () => (await import("./commands/terminal.js")).send));
  command(
    "wait",
    "wait for a session's exit, text, quiet, or agent",
    "wait build",
    "wait fixer --activity idle,needs_input",
    'wait app --text "ready" --timeout 1m',
  )
    .argument(...SESSION)
    .option("--text <text>", "until this is on the screen or in its history")
    .option("--regex <pattern>", "until this matches there")
    .option("--idle <time>", "until there is no input or output for this long", duration)
    .addOption(new Option("--control <owner>", "until this side has control").choices(["agent", "user"]))
    .option(
      "-a, --activity <activities>",
      "until its agent is working, idle or needs_input; repeatable, or separated by commas",
      list,
    )
    .option("--exit", "until it exits, and exit with its status (the default)")
    .addOption(timeoutOption())
    .option(...JSON_FLAG)
    .action(action(async () => (await import("./commands/wait.js")).wait));
  command(
    "kill",
    "end sessions, with their children",
    "kill app",
    "kill --signal INT app",
    "kill --rm app build",
  )
    .argument("<sessions...>", "ids or names")
    .addOption(new Option("-s, --signal <signal>", "only send this signal").conflicts("rm"))
    .option("--rm", "also forget their records, logs and recordings")
    .action(action(async () => (await import("./commands/kill.js")).kill));
  command(
    "logs",
    "print, follow or search a session's log",
    "logs app --follow",
    "logs app --search disconnected",
  )
    .argument(...SESSION)
    .option("-f, --follow", "keep printing until the session ends")
    .option("-q, --search <words>", "only entries with all these words")
    .option("--kind <kind>", "only entries of this kind; repeatable", list)
    .option("--json", "print one JSON object a line")
    .action(action(async () => (await import("./commands/history.js")).logs));
  command("recording", "print a session's recording as asciicast v2", "recording app > app.cast")
    .argument(...SESSION)
    .action(action(async () => (await import("./commands/history.js")).recording));
}
