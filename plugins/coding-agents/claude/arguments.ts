import type { AgentSession } from "agentd/plugin";

/** Flags that choose a conversation, and whether a value may follow each. */
const CHOOSERS = new Map([
  ["--resume", true],
  ["-r", true],
  ["--session-id", true],
  ["--from-pr", true],
  ["--continue", false],
  ["-c", false],
  ["--fork-session", false],
]);

const flagOf = (arg: string) => arg.replace(/=.*/s, "");

function optionsIn(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

export function hasFlag(args: readonly string[], ...flags: string[]): boolean {
  return optionsIn(args).some((arg) => flags.includes(flagOf(arg)));
}

/** The last value given for a flag, which is the one that Claude Code takes. */
export function valueOfFlag(args: readonly string[], flag: string): string | undefined {
  const index = optionsIn(args).findLastIndex((arg) => flagOf(arg) === flag);
  if (index < 0) return undefined;
  return args[index] === flag ? args[index + 1] : args[index]?.slice(flag.length + 1);
}

export function choosesConversation(args: readonly string[]): boolean {
  return hasFlag(args, ...CHOOSERS.keys());
}

/** The user's arguments. On a resume, the conversation that they once chose gives way to the one to continue. */
export function conversationArgs({ args, resumes }: AgentSession): readonly string[] {
  if (!resumes) return args;
  const options = optionsIn(args);
  const kept = options.filter((arg, index) => {
    const isValue = CHOOSERS.get(options[index - 1] ?? "") && !arg.startsWith("-");
    return !isValue && !CHOOSERS.has(flagOf(arg));
  });
  return [`--resume=${resumes}`, ...kept, ...args.slice(options.length)];
}
