/**
 * The shell scripts that run in a session's container.
 *
 * A container can be attached to only once it runs, and what it printed before is lost. So it starts with a
 * launcher, which calls out until an attached daemon answers with a line, and then becomes the program.
 */

import type { Launch } from "agentd/plugin";

/** Calls are control strings that a terminal ignores, in case one reaches it. */
export const CALL = /\x1b_agentd;(\d+);(waiting|no-folder|no-program|begun)\x1b\\/g;

/** Defines `say`, which makes such a call. */
export const SAY = String.raw`say() { printf '\033_agentd;%s;%s\033\\' $$ "$1"; }`;

const LAUNCHER = `
${SAY}
agentd_state=waiting
[ -z "$3" ] || cd -- "$3" >/dev/null || agentd_state=no-folder
[ $agentd_state != waiting ] || command -v -- "$4" >/dev/null || agentd_state=no-program
while :; do say $agentd_state; sleep 0.1 || sleep 1; done </dev/null 2>/dev/null &
read -r agentd_line
kill $!; wait $! 2>/dev/null
[ $agentd_state = waiting ] || exit 127
stty cols "$1" rows "$2" 2>/dev/null
shift 3
say begun
exec "$@"`;

/**
 * A keyboard's signals go to the terminal's foreground job, whose group is the sixth field after the name.
 * BusyBox's kill takes `--` for a bad pid, and fails after it has sent the signal.
 */
const SIGNALLER = `
case $1 in INT | QUIT | TSTP)
  stat=$(cat "/proc/$2/stat") && set -- "$1" "$2" \${stat##*) } && [ "$8" -gt 1 ] && kill "-$1" "-$8" && exit
esac
kill -s "$1" "$2"`;

/** Into a subfolder: a volume's root belongs to root, and Git distrusts a repository that another user owns. */
const CLONER = `
git clone --quiet -- "$AGENTD_GIT_URL" "$1" && cd "$1" || exit
[ -z "$2" ] || git checkout --quiet "$2" -- 2>/dev/null || { git fetch --quiet origin "$2" && git checkout --quiet FETCH_HEAD; }`;

export const script = (text: string, ...words: readonly string[]): string[] => [
  "sh",
  "-c",
  text,
  "agentd",
  ...words,
];

/** In a container's command, the kubelet replaces `$(NAME)` with a variable's value, and `$$` with `$`. */
const unexpanded = (words: readonly string[]): string[] => words.map((word) => word.split("$").join("$$"));

export function launchCommand({ cols, rows, cwd = "", command }: Launch): string[] {
  return unexpanded(script(LAUNCHER, String(cols), String(rows), cwd, ...command));
}

export function cloneCommand(folder: string, ref = ""): string[] {
  return unexpanded(script(CLONER, folder, ref));
}

/** Prints a line after that many seconds. */
export function echoCommand(seconds: number): string[] {
  return script('sleep "$1"; echo', String(seconds));
}

export function signalCommand(signal: NodeJS.Signals, pid: number): string[] {
  return script(SIGNALLER, signal.replace(/^SIG/, ""), String(pid));
}
