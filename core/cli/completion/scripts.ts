/**
 * Each script only passes the line on, so that it needs no change when the commands do. The answer's first line is
 * `words`, followed by a candidate a line, or else `files`, `folders` or `programs`, which the shell knows best.
 */

/**
 * Bash 3.2 has no `compopt`, and so falls back on file names wherever there is no candidate. Before 4.3, the cursor's
 * place is in bytes.
 */
const BASH = `_agentd() {
  local kind rest
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r rest; do COMPREPLY[\${#COMPREPLY[@]}]=$2\${rest#+}; done
  } <<<"$(
    (( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 403 )) || LC_ALL=C
    command agentd completion bash --line="\${COMP_LINE:0:$COMP_POINT}" 2>/dev/null </dev/null
  )"
  case $kind in
    files) ;;
    folders) compopt +o default -o dirnames 2>/dev/null ;;
    programs) while IFS= read -r rest; do
      [ -z "$rest" ] || COMPREPLY[\${#COMPREPLY[@]}]=$rest
    done <<<"$(compgen -c -- "$2")" ;;
    *) compopt +o default 2>/dev/null ;;
  esac
  return 0
}
complete -o default -F _agentd agentd`;

/** It works both when it is evaluated, and as the file `_agentd` in a folder of `fpath`. */
const ZSH = `#compdef agentd
_agentd() {
  local -a answer
  answer=("\${(@f)$(command agentd completion zsh --line="\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null </dev/null)}")
  local kind=$answer[1]
  shift answer
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  case $kind in
    files) _files ;;
    folders) _files -/ ;;
    programs) _command_names -e ;;
    words) _describe agentd answer ;;
  esac
}
if [[ $funcstack[1] == _agentd ]]; then
  _agentd "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _agentd agentd
fi`;

const FISH = `function __agentd_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l answer (command agentd completion fish --line="$line" 2>/dev/null </dev/null)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l flag (string match --regex -- '^--[^=]*=' "$word")
    set word (string replace --regex -- '^--[^=]*=' '' "$word")
    switch "$answer[1]"
        case files
            printf '%s\\n' "$flag"(__fish_complete_path "$word")
        case folders
            printf '%s\\n' "$flag"(__fish_complete_directories "$word")
        case programs
            complete --do-complete "$word"
        case words
            printf '%s\\n' "$flag"$answer[2..]
    end
end
complete --command agentd --erase
complete --command agentd --no-files --arguments '(__agentd_complete)'`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

export type Shell = keyof typeof SCRIPTS;
