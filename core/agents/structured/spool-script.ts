/**
 * Runs an agent under a terminal as if on pipes. A terminal backend may lose output while the daemon or the link is
 * down, so the agent writes to a file, which is sent from wherever the core asks. With M for the mark:
 *
 *   core                wrapper
 *   M from BYTE ROUND   "M at ROUND COUNT", then the file from BYTE on. The agent has had COUNT lines.
 *   LINE, M send COUNT  gives LINE to the agent, unless it has had it. A line that an outage cut is never given.
 *   M done              exits as the agent did. The core sends it once it has read "M exit", the file's last line.
 */
const SCRIPT = String.raw`mark=$1; shift
stty raw -echo -iexten -opost || exit 126
dir=$(mktemp -d) && mkfifo "$dir/in" && : >"$dir/out" || exit 126
trap 'rm -rf "$dir"' EXIT; trap 'exit 129' HUP; trap 'exit 143' TERM; trap : INT
exec 4<&0
{
  LC_ALL=C; trap '' PIPE; exec 3>"$dir/in"; count=0; follower=
  while IFS= read -r line; do
    case $line in
      "$mark from "*)
        set -- $line
        [ -z "$follower" ] || { kill "$follower"; wait "$follower"; } 2>/dev/null
        printf '\n%s at %s %s\n' "$mark" "$4" "$count"
        tail -c "+$3" -f "$dir/out" 3>&- & follower=$! ;;
      "$mark send "*)
        set -- $line
        [ "$3" -ne $((count + 1)) ] || { printf '%s\n' "$held" >&3 2>/dev/null; count=$3; } ;;
      "$mark done") break ;;
      *) held=$line ;;
    esac
  done
  [ -z "$follower" ] || { kill "$follower"; wait "$follower"; } 2>/dev/null
} <&4 &
relay=$!
"$@" <"$dir/in" >>"$dir/out" 2>&1 4<&-
status=$?
printf '\n%s exit\n' "$mark" >>"$dir/out"
wait "$relay"
exit "$status"`;

export const markOf = (session: string): string => `agentd-spool-1-${session}`;

/** The command that runs `command` in the wrapper. */
export function spooled(session: string, command: readonly string[]): string[] {
  return ["sh", "-c", SCRIPT, "agentd-spool", markOf(session), ...command];
}
