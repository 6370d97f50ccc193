import { quoted } from "agentd/plugin";

/** A program of that name anywhere else may be anything. */
const SHELL = /^(\/(usr\/(local\/)?|opt\/homebrew\/)?bin\/)?(ba|da|z)?sh$/;
/** A part of a word in which a shell expands nothing. It is sticky, so that the search ends at the first that is not. */
const PIECE = /'([^']*)'|"((?:[^"\\$`]|\\[\s\S])*)"|([\w./=:@%+,-]+)/gy;
const WRAPPED = /^(\S+) -l?c (.+)$/s;

/** The script that Codex hands to a shell, or else the whole command. */
export function scriptOf(argv: readonly string[]): string {
  const [program = "", flag = "", script, ...more] = argv;
  const isWrapped = SHELL.test(program) && /^-l?c$/.test(flag) && more.length === 0;
  return isWrapped && script !== undefined ? script : argv.map(quoted).join(" ");
}

/** The same for a command that comes as one quoted line. Whatever is in doubt stays as it is, for policy to rate. */
export function unwrapped(command: string): string {
  const [, program = "", word = ""] = WRAPPED.exec(command) ?? [];
  if (!SHELL.test(program) || word.replace(PIECE, "") !== "") return command;
  return [...word.matchAll(PIECE)]
    .map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\\n|\\([\\"$`])/g, "$1"))
    .join("");
}
