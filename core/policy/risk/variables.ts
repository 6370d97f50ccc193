import { type Finding, high, moderate } from "./finding.js";
import { matchesWildcard } from "./wildcard.js";
import { isKnown, listOf, UNKNOWN_WORD, type Word } from "./word.js";

/** What setting a variable leads to. `command` means that something will run its value as a command. */
export type Consequence = Finding | "command";

const LOADS_CODE = high("makes later programs load code that cannot be read here");

const CONSEQUENCES: readonly (readonly [string[], Consequence])[] = [
  [listOf("AGENTD_SESSION AGENTD_TOKEN"), high("changes who agentd takes the caller to be")],
  [
    listOf(`
      PROMPT_COMMAND PAGER *_PAGER MANPAGER EDITOR VISUAL *_EDITOR FCEDIT BROWSER *_ASKPASS GIT_SSH
      GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND RSYNC_RSH LESSOPEN LESSCLOSE NULLCMD READNULLCMD`),
    "command",
  ],
  [
    listOf(`
      BASH_ENV ZDOTDIR LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_FUNC_* BASH_ALIASES BASH_CMDS
      GIT_EXEC_PATH GIT_CONFIG_PARAMETERS GIT_CONFIG_KEY_* aliases functions commands
      AGENTD_GIT_ADDED AGENTD_GIT_BASH_ENV AGENTD_GIT_ZDOTDIR`),
    LOADS_CODE,
  ],
  [
    listOf(`
      PATH path fpath CDPATH HOME SHELL SHELLOPTS BASHOPTS LD_LIBRARY_PATH DYLD_* NODE_OPTIONS PYTHONSTARTUP
      PERL5OPT RUBYOPT JAVA_TOOL_OPTIONS GIT_CONFIG* RIPGREP_CONFIG_PATH TAR_OPTIONS XDG_CONFIG_HOME`),
    moderate("changes which code later commands run"),
  ],
];

/** Whether a shell that takes this text for an array's element would run a command in its subscript. */
export const hidesSubscript = ({ text }: Word): boolean => /\w\[[^\]]{0,256}(\$\(|`)/.test(text);

/** The finding for text that `hidesSubscript`. */
export const HIDDEN_SUBSCRIPT = high("hides a command in an array's subscript");

/** The name of a variable that holds a credential. */
export const SECRET_NAME = /^\w*(SECRET|TOKEN|PASSWORD|PASSWD|API_KEY|PRIVATE_KEY|ACCESS_KEY)(_KEY)?$/;

/** What `env` prints. */
export const ENVIRONMENT: Word = { ...UNKNOWN_WORD, source: "the environment" };

/** Whether a word takes a credential from the environment. */
export function holdsSecret(word: Word): boolean {
  const names = [...word.source.matchAll(/\$(\w+)|\$\{(\w+)\}/g)];
  return !isKnown(word) && names.some(([, bare, braced]) => SECRET_NAME.test(bare ?? braced ?? ""));
}

/** What comes of giving a variable this value; nothing, for most. */
export function consequenceOf(name: string, value: Word): Consequence | undefined {
  if (hidesSubscript(value)) return HIDDEN_SUBSCRIPT;
  if (/^(PS[0-4]|R?PROMPT\d?|RPS1|MAILPATH)$/.test(name)) {
    const mayRunCode = !isKnown(value) || /\$[({]|`/.test(value.text);
    return mayRunCode ? high("makes the prompt run code") : undefined;
  }
  // `ENV` is a start-up file to `sh`, and "production" to everything else.
  if (name === "ENV") return /[/`$]/.test(value.text) ? LOADS_CODE : undefined;
  return CONSEQUENCES.find(([names]) => names.some((each) => matchesWildcard(each, name)))?.[1];
}
