import { randomUUID } from "node:crypto";
import { AgentdError, exitMarkerOpening, type Launch, shellLine } from "agentd/plugin";
import { folderOf, type Handle } from "../handle.js";

const TMUX_CONFIG = `set -g history-limit 5000
set -g status off
set -g automatic-rename off
set -s escape-time 10
set -g window-style "fg=#e5e5e5,bg=#000000"`;

/**
 * Prints the process table, without which a session cannot be stopped. The heading widens its column:
 * BusyBox would cut terminal 136,112 to 136,11, which is somebody else's.
 */
export const PS = "ps -A -o pid= -o ppid= -o tty=CONTROLLING_TTY -o stat= -o args=";

/** The first process on a session's terminal, run in its folder. The process table is searched for this line. */
export function keeperCommand({ session }: Handle): string {
  return `sh keeper ${session}`;
}

/**
 * tmux and sshd can both drop the last output of a terminal whose first process ends. So that one runs the
 * program as its child, reports the exit in the stream itself, and stays until the terminal is closed.
 */
function keeperScript({ session }: Handle): string {
  const signals = "INT QUIT TSTP TERM USR1 USR2 ALRM";
  return `exec 2>/dev/null
trap : ${signals}
sh launch
status=$?
trap '' ${signals} TTOU
stty -ixon
printf '%s%s\\007' ${shellLine([exitMarkerOpening(session)])} "$status"
exec sleep 2147483647`;
}

/** Enters the folder and sets the variables. `export` is part of the shell, so no command line has the values. */
function surroundings({ cwd = "~", env }: Launch): { enter: string; exports: string } {
  const odd = Object.keys(env).find((name) => !/^[a-z_]\w*$/i.test(name));
  if (odd !== undefined) {
    throw new AgentdError("invalid_request", `the host's sh cannot set a variable named "${odd}"`, {
      hint: "Use only letters, digits and underscores.",
    });
  }
  const folder = cwd.startsWith("/") ? cwd : `./${cwd.replace(/^~(\/|$)/, "")}`;
  return {
    enter: `cd && cd ${shellLine([folder])}`,
    exports: Object.entries(env)
      .map(([name, value]) => `export ${name}=${shellLine([value])}`)
      .join("\n"),
  };
}

/** Where no locale is set it chooses one for UTF-8. Older releases of macOS have no C.UTF-8. */
function launchScript(launch: Launch): string {
  const { enter, exports } = surroundings(launch);
  return `exec 2>&1
rm -f launch
${enter} || exit 126
unset OLDPWD TMUX TMUX_PANE TERM_PROGRAM TERM_PROGRAM_VERSION
${exports}
[ -n "$LC_ALL$LC_CTYPE$LANG" ] || case $(uname 2>/dev/null) in
(Darwin) export LANG=en_US.UTF-8 ;;
(*) export LANG=C.UTF-8 ;;
esac
exec ${shellLine(launch.command)}`;
}

function writing(file: string, text: string): string {
  const end = randomUUID();
  return `cat >${file} <<'${end}' || exit\n${text}\n${end}`;
}

/** Takes the launch away, so that a keeper which is still on its way has nothing to run. */
export function withdrawal(handle: Handle): string {
  return `rm -f ${folderOf(handle)}/launch`;
}

/** Checks a launch and writes its files. It prints `no ps`, `no folder`, `no program`, or tmux's version if any. */
export function preparation(handle: Handle, launch: Launch): string {
  const { enter, exports } = surroundings(launch);
  return `${PS} >/dev/null 2>&1 || { echo no ps; exit 0; }
fault=$(
${enter} 2>/dev/null || { echo no folder; exit 0; }
${exports}
set -f -- ${shellLine(launch.command.slice(0, 1))}
runs() { [ -f "$1" ] && [ -x "$1" ]; }
case $1 in
(*/*) runs "$1" && exit 0 ;;
(*) IFS=:; for place in $PATH; do runs "\${place:-.}/$1" && exit 0; done ;;
esac
echo no program
) || exit
[ -z "$fault" ] || { echo "$fault"; exit 0; }
umask 077
mkdir -p ${shellLine([handle.folder])} && mkdir ${folderOf(handle)} && cd ${folderOf(handle)} || exit
${writing("tmux.conf", TMUX_CONFIG)}
${writing("keeper", keeperScript(handle))}
${writing("launch", launchScript(launch))}
${shellLine([handle.tmux || "false"])} -V 2>/dev/null || :`;
}
