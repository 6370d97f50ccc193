/** The shell scripts that begin and end a companion in its parent's container. */

import { type Launch, shellLine } from "agentd/plugin";
import { SAY, script } from "../launcher.js";

/**
 * An exec has no variables of its own, and its command is in the URL. So the launch comes as a line of input,
 * while the terminal is raw: it then echoes nothing, and has no limit on a line's length.
 */
const LAUNCHER = `
${SAY}
agentd_modes=$(stty -g) && stty raw -echo -iexten || exit
say waiting
IFS= read -r agentd_line || exit
stty "$agentd_modes"
stty cols "$1" rows "$2"
agentd_newline='
'
eval "$agentd_line"
[ -z "$1" ] || cd -- "$1" >/dev/null || { say no-folder; exit 127; }
shift
command -v -- "$1" >/dev/null || { say no-program; exit 127; }
say begun
exec "$@"`;

/** Its processes are the leader and those with its id, and any in a terminal session that one of these leads. */
const ENDER = `
id=\${1:?} known=" $2 "
for signal in TERM - HUP - - - - - - - - - KILL KILL KILL KILL; do
  for file in $(grep -ls "AGENTD_SESSION=$id" /proc/[0-9]*/environ); do
    file=\${file#/proc/}
    known="$known\${file%/*} "
  done
  left=
  for file in /proc/[0-9]*/stat; do
    read -r stat 2>/dev/null <"$file" || continue
    set -- "\${stat%% *}" \${stat##*) }
    case $known in *" $1 "* | *" $5 "*) [ "$1" -le 1 ] || [ "$2" = Z ] || left="$left $1" ;; esac
  done
  [ -n "$left" ] || exit 0
  [ "$signal" = - ] || { kill -s "$signal" $left; kill -s CONT $left; } 2>/dev/null
  sleep 0.25 2>/dev/null || sleep 1
done
echo "these processes outlived SIGKILL:$left"
exit 1`;

export function companionCommand({ cols, rows }: Launch): string[] {
  return script(LAUNCHER, String(cols), String(rows));
}

/** What the launcher reads. The id and the token are always set, or the companion would carry its parent's. */
export function launchLine({ id, env, cwd = "", command }: Launch): Buffer {
  const pairs = Object.entries({ AGENTD_TOKEN: "", ...env, AGENTD_SESSION: id }).map(
    ([name, value]) => `${name}=${value}`,
  );
  const line = `export ${shellLine(pairs)}; set -- ${shellLine([cwd, ...command])}`;
  return Buffer.from(`${line.replaceAll("\n", `'"$agentd_newline"'`)}\n`);
}

/** Give `leader` only while it is known to be alive, as pids are reused. */
export function endCommand(session: string, leader: number | null): string[] {
  return script(ENDER, session, String(leader ?? ""));
}
