import type { Argument, Command, Option } from "commander";

/** What the word at the cursor stands for. `typed` is as much of it as there is, less any `--flag=`. */
export type Place = { readonly command: Command; readonly typed: string } & (
  | { readonly kind: "subcommand" | "flag" | "nothing" }
  | { readonly kind: "program" | "program's argument" }
  | { readonly kind: "value"; readonly placeholder: string; readonly choices: readonly string[] | undefined }
);

/** The argument that is another program's command line, in which no flag is agentd's. */
const isCommandLine = (argument: Argument | undefined): boolean => argument?.name() === "command";

function argumentAt({ registeredArguments: all }: Command, index: number): Argument | undefined {
  return all[index] ?? (all.at(-1)?.variadic ? all.at(-1) : undefined);
}

/** The option whose value is the word after this one. In a bundle such as `-db`, that is the last. */
function awaitingValue({ options }: Command, word: string): Option | undefined {
  if (word.startsWith("--")) return options.find(({ long, required }) => required && long === word);
  const bundle = [...word.slice(1)].map((letter) => options.find(({ short }) => short === `-${letter}`));
  return bundle.findIndex((option) => option?.required) === bundle.length - 1 ? bundle.at(-1) : undefined;
}

function valueOfOption(command: Command, { flags, argChoices }: Option, typed: string): Place {
  return { kind: "value", command, typed, placeholder: /<(\w*)/.exec(flags)?.[1] ?? "", choices: argChoices };
}

/** Follows the words after `agentd` through the commands' definitions, to the one being typed. */
export function placeOf(program: Command, words: readonly string[], typed: string): Place {
  let command = program;
  let operands = 0;
  let takesFlags = true;
  let open: { option: Option; hasValue: boolean } | undefined;
  for (const word of words) {
    const isFlag = takesFlags && /^-./.test(word);
    if (open && !(open.hasValue && isFlag)) {
      open = open.option.variadic ? { ...open, hasValue: true } : undefined;
    } else if (isFlag) {
      const option = awaitingValue(command, word);
      open = option && { option, hasValue: false };
      takesFlags = word !== "--";
    } else if (command.commands.length > 0) {
      const next = word === "help" ? command : command.commands.find((inner) => inner.name() === word);
      if (!next) return { kind: "nothing", command, typed };
      command = next;
    } else if (isCommandLine(argumentAt(command, operands++)))
      return { kind: "program's argument", command, typed };
  }

  const isFlag = takesFlags && typed.startsWith("-");
  if (open && !(open.hasValue && isFlag)) return valueOfOption(command, open.option, typed);
  if (isFlag) {
    const [, flag = "", value = ""] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
    const option = flag ? awaitingValue(command, flag) : undefined;
    return option
      ? valueOfOption(command, option, value)
      : { kind: flag ? "nothing" : "flag", command, typed };
  }
  if (command.commands.length > 0) return { kind: "subcommand", command, typed };
  const argument = argumentAt(command, operands);
  if (!argument) return { kind: "flag", command, typed };
  if (isCommandLine(argument)) return { kind: "program", command, typed };
  return { kind: "value", command, typed, placeholder: argument.name(), choices: argument.argChoices };
}
