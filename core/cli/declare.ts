import { type Command, Option } from "commander";
import { duration } from "./arguments.js";

/** The name in angle brackets also says what a Tab completes it to: see `completion/values.ts`. */
export const SESSION = ["<session>", "its id or name"] as const;
export const JSON_FLAG = ["--json", "print JSON"] as const;

/** `--timeout`, for a command that waits. */
export function timeoutOption(what = "stop waiting"): Option {
  return new Option("-t, --timeout <time>", `${what} after this long, with status 124`).argParser(duration);
}

type Examples = [string, ...string[]];

/** An example is what follows `agentd`, unless it has that elsewhere. */
const lineOf = (example: string): string => (example.includes("agentd ") ? example : `agentd ${example}`);

/** The end of a command's help. */
export function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  ${lineOf(example)}`).join("\n")}`;
}

/** Adds a command. Its examples end its help, and follow any mistake in its arguments. */
export function declarerOn(
  parent: Command,
): (name: string, description: string, ...examples: Examples) => Command {
  if (parent.parent) parent.helpCommand(false);
  const path = parent.parent ? `${parent.name()} ` : "";
  return (name, description, ...examples) => {
    const text = examplesText(examples);
    return parent
      .command(name)
      .description(description)
      .addHelpText("after", text)
      .showHelpAfterError(`  \`agentd ${path}${name} --help\` says what it takes.\n${text}`);
  };
}

/** Loads a command only when it is run, so that `agentd ls` does not pay for the daemon's libraries. */
export function action<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<number | undefined> | Promise<void>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = (await (await load())(...args)) ?? 0;
  };
}
