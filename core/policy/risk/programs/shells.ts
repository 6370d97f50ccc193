import { valuesOf } from "../arguments.js";
import type { Call, Rule, Setting } from "../call.js";
import { high, moderate, RUNS_FETCHED } from "../finding.js";
import { nameOf } from "../program-name.js";
import type { Dialect } from "../rating.js";
import { isKnown, joined, UNKNOWN, type Word } from "../word.js";
import type { Entry } from "./program.js";

/** Whether a script's name means the standard input. */
export const isStandardInput = ({ text }: Word): boolean =>
  /^(-|\/dev\/stdin|\/dev\/fd\/0|\/proc\/self\/fd\/0)$/.test(text);

/** A script is project code, unless the command line shows what is in it. */
function runScript(call: Call, script: Word | undefined, setting: Setting): void {
  if (!script || isStandardInput(script)) {
    if (call.input) {
      call.note(high("runs its input as commands"));
      call.runText(call.input, { ...setting, takesInput: true });
    } else call.note(moderate("starts a shell"));
    return;
  }
  call.note(moderate("runs a script"));
  const content = call.contentOf(script);
  if (content?.isFetched) call.note(RUNS_FETCHED);
  else if (content) call.runText(content, setting);
  else if (nameOf(script.text).includes(UNKNOWN))
    call.note(high("runs a script that is not known until it runs"));
}

function shell(dialect: Dialect): Rule {
  return (call, args) => {
    // What follows the first operand belongs to the script, and `+e` is an option too.
    const first = args.operands.find(({ text }) => !text.startsWith("+"));
    const flags = args.words.slice(0, first?.index).map(({ text }) => text);
    const has = (letter: string): boolean =>
      flags.some((flag) => /^-[a-zA-Z]+$/.test(flag) && flag.includes(letter));
    const commands = valuesOf(args, "--command", "--init-command");
    for (const file of valuesOf(args, "--rcfile", "--init-file")) runScript(call, file, { dialect });
    if (first && (has("c") || (dialect === "fish" && has("C")))) commands.push(first);
    for (const command of commands) call.runText(command, { dialect });
    const onlyChecks = has("n") && !has("i") && flags.every((flag) => /^-[^o]+$/.test(flag));
    if (commands.length === 0 && !onlyChecks) runScript(call, has("s") ? undefined : first, { dialect });
  };
}

const SHELL = {
  valued: "-o -O --rcfile --init-file --command --init-command",
  safe: "...",
  operands: "none",
} as const;

/** What runs text as shell commands. */
export const SHELLS: readonly Entry[] = [
  { names: "bash rbash sh dash ash ksh mksh csh tcsh", ...SHELL, rule: shell("bash") },
  { names: "zsh", ...SHELL, rule: shell("zsh") },
  { names: "fish", ...SHELL, rule: shell("fish") },
  {
    names: "source .",
    safe: "...",
    rule: (call, { words: [script] }) => runScript(call, script, { where: "shell" }),
  },
  {
    names: "eval",
    safe: "...",
    operands: "none",
    rule(call, { words }) {
      if (!words.every(isKnown)) call.note(high("runs code that is not known until it runs"));
      call.runText(joined(words[0]?.text === "--" ? words.slice(1) : words), { where: "shell" });
    },
  },
  {
    names: "pwsh powershell cmd expect nu xonsh elvish osascript",
    high: { "runs code that agentd cannot read": "-c|-C|-e|-Command|-command, $, /c|/C|/k|/K" },
    rule(call, { words }) {
      const { text } = joined(words);
      const runsDownload = /\b(iex|invoke-expression)\b/i.test(text) && /https?:|\b(iwr|irm)\b/i.test(text);
      if (runsDownload || call.input?.isFetched) call.note(RUNS_FETCHED);
    },
  },
];
