import { quoted } from "../../api/shell-quoting.js";
import {
  type Dialect,
  type DialectName,
  LISTEN,
  LONGEST_UNREAD,
  markerFormat,
  ORDER_SECONDS,
  PAGERS,
  RELEASE_SECONDS,
  RESET_FORMAT,
} from "./dialect.js";
import { MARKER_FORMAT } from "./markers.js";

/** Keeps a function's status for what follows, out of reach of `set -e`, and its steps out of `set -x`. */
const quietly = (name: string): string => `{ ${name} && :; } 2>/dev/null`;

/** Printable ASCII that `printf %b` turns back into the text. */
function escaped(text: string): string {
  const bytes = Buffer.from(text).toString("latin1");
  return `'${bytes.replace(/[^ -~]|['\\]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}'`;
}

const shared = (key: string): string => `
__agentd_fd=1 __agentd_open=0 __agentd_none= __agentd_is=sh
[ -t 0 ] && __agentd_fd=0
__agentd_a=$(printf '${MARKER_FORMAT.start(key)}')
__agentd_u=$(printf '${MARKER_FORMAT.separator}')
__agentd_z=$(printf '${MARKER_FORMAT.end}')
__agentd_m=$(stty -g 2>/dev/null || :)
export ${PAGERS.map((name) => `${name}=cat`).join(" ")}

__agentd_listen() { { __agentd_r=$(${LISTEN}); } 3>&"$__agentd_fd"; }
__agentd_decode() { __agentd_c=$(printf %b "$__agentd_c"); }
__agentd_tell() {
  printf '${markerFormat(key, "%s", "%s", "%s", "%s", "%s", "%s", "%s", "%s")}' \\
    "$1" "$__agentd_is" "$2" "$$" "\${HOME-}" "\${PWD-}" "$-" "$0" >&"$__agentd_fd"
}
__agentd_in() {
  __agentd_s=$? __agentd_c=
  __agentd_listen "\${__agentd_a}ready$__agentd_z" ${ORDER_SECONDS} ${key}
  case $__agentd_r in *__agentd_n=*${key})
    eval "__agentd_n=\${__agentd_r#*__agentd_n=}"
    __agentd_decode
    __agentd_open=1 __agentd_r=
    printf '%b${markerFormat(key, "start", "%s")}' "$__agentd_p" "$__agentd_n" >&"$__agentd_fd"
  esac
  return "$__agentd_s"
}
__agentd_close() {
  [ "$__agentd_open" = 1 ] || return 0
  __agentd_open=0 __agentd_c=
  __agentd_listen "\${__agentd_a}end$__agentd_u$__agentd_n$__agentd_u$__agentd_s$__agentd_u$1$__agentd_z" \\
    ${RELEASE_SECONDS} "$__agentd_n"
  case $__agentd_r in *kill-reset-$__agentd_n) kill -9 %%; disown %% || wait %%;; esac
  case $__agentd_r in *reset-$__agentd_n) stty "$__agentd_m"; printf '${RESET_FORMAT}' >&"$__agentd_fd";; esac
  printf '${markerFormat(key, "left", `%.${LONGEST_UNREAD}s`)}' "$__agentd_r" >&"$__agentd_fd"
}
__agentd_out() {
  __agentd_s=$?
  __agentd_close finished
  case $- in *i*) __agentd_hook;; *) __agentd_tell prompt "$__agentd_s";; esac
  return "$__agentd_s"
}
__agentd_prompt() {
  __agentd_s=$?
  __agentd_close aborted
  __agentd_tell prompt "$__agentd_s"
  return "$__agentd_s"
}`;

/**
 * From version 4, its `read` can do all that `stty` is otherwise needed for, which saves six processes a command.
 * Before that, its `eval` runs on past a syntax error and gives status 0, so another bash checks the text first.
 * `printf -v` only fails where a variable is read-only.
 */
const BASH = `
__agentd_is=bash __agentd_l=$'\\n'
__agentd_decode() { printf -v __agentd_c %b "$__agentd_c"; }
if [ "\${BASH_VERSINFO[0]}" -lt 4 ]; then
  __agentd_bash=$BASH
  __agentd_check() { printf '%b\\n' "$__agentd_b" | BASH_ENV= "$__agentd_bash" -O extglob -n; }
  __agentd_decode() {
    __agentd_b=$__agentd_c
    printf -v __agentd_c %b "$__agentd_b"
    __agentd_check || [ $? != 2 ] || __agentd_c=__agentd_check
  }
elif [ -t 0 ]; then
  __agentd_listen() {
    local line marker=$1
    __agentd_r=
    while IFS= read -rs -n 99999999 -t "$2" -p "$marker" line 2>&0; do
      marker= __agentd_r+=$line
      [[ $line == *"$3" ]] && break
      __agentd_r+=$__agentd_l
    done
  }
fi
__agentd_hook() {
  [[ \${HISTIGNORE-} == *__agentd_* ]] || printf -v HISTIGNORE %s "\${HISTIGNORE:+$HISTIGNORE:}*__agentd_*"
  [[ \${PROMPT_COMMAND-} == *__agentd_prompt* ]] ||
    printf -v PROMPT_COMMAND %s '${quietly("__agentd_prompt")}'"\${PROMPT_COMMAND:+$__agentd_l$PROMPT_COMMAND}" ||
    __agentd_tell prompt "\${__agentd_s-0}"
}
while [[ $(history 1) =~ ^\\ *([0-9]+).*6973\\; ]] && history -d "\${BASH_REMATCH[1]}"; do :; done`;

/** A hook keeps a line out of the history by failing, which under `set -e` would end the shell. */
const ZSH = `
__agentd_is=zsh
__agentd_precmd() { ${quietly("__agentd_prompt")}; return 0; }
__agentd_history() { [[ -o errexit || $1 != *__agentd_* ]]; }
__agentd_hook() {
  emulate -L zsh
  precmd_functions=(__agentd_precmd \${precmd_functions:#__agentd_precmd})
  zshaddhistory_functions=(__agentd_history \${zshaddhistory_functions:#__agentd_history})
}`;

/**
 * Its only hook is the prompt's text. A function there runs in a subshell, so arithmetic has to do the assigning,
 * and a command forgets its own text as it begins.
 */
const SH = `
__agentd_once() { __agentd_s=$? __agentd_c=; return "$__agentd_s"; }
__agentd_hook() {
  case \${PS1-} in *__agentd_prompt*) ;;
    *) PS1='$(__agentd_prompt 2>/dev/null)\${__agentd_none#$((__agentd_open=0))}'\${PS1-}
  esac
}`;

function evaluation(name: DialectName): string {
  const out = quietly("__agentd_out");
  // Even after Ctrl-C, the end then comes before the mark that zsh puts after an unfinished line.
  if (name === "zsh") return `{ eval "$__agentd_c"; } always { ${out}; }`;
  // `command` keeps a syntax error from ending the whole line.
  return `${name === "sh" ? "command " : ""}eval "$__agentd_c"; ${out}`;
}

/** bash, zsh and plain `sh`. */
export const POSIX: Dialect = {
  loader: (key) =>
    ` { eval "$(set -- "$(printf '${markerFormat(key, "ready")}')" ${ORDER_SECONDS} agentd-${key}; ${LISTEN})"; } 3>&1`,

  // In braces, so that a script that is cut short runs no part.
  script: (key, preface) => `
{ ${shared(key)}
if [ -n "\${BASH_VERSION-}" ]; then eval ${quoted(BASH)}
elif [ -n "\${ZSH_VERSION-}" ]; then eval ${quoted(ZSH)}
else eval ${quoted(SH)}
fi
__agentd_hook || :
printf %b ${escaped(preface)}
__agentd_tell installed 0
}
: agentd-${key}`,

  // After an unclosed quote in `eval`, bash does not take a brace for one at the start of its next line.
  call: (name) => ` __agentd_in 2>/dev/null && { :; } 2>/dev/null; ${evaluation(name)}`,

  // The space keeps `eval` from taking the text for an option.
  order(key, { name, nonce, command, preface }) {
    const code = `${name === "sh" ? `${quietly("__agentd_once")};` : ""} ${command}`;
    return ` __agentd_n=${nonce} __agentd_p=${escaped(preface)} __agentd_c=${escaped(code)} __agentd_k=${key}`;
  },
};
