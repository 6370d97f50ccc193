import { MARKER_FORMAT } from "./markers.js";

/**
 * How exec talks to a shell. It types one line, and the rest is an exchange with functions that it installed:
 *
 *   agentd                         the shell
 *   types `call`
 *                                  ready
 *   sends `order`: a nonce, the text
 *                                  start NONCE, then the command's own output, through `eval`
 *                                  end NONCE STATUS HOW, and reads on, so that no unread input reaches its prompt
 *   sends `release`
 *                                  left UNREAD, then at every prompt: prompt DIALECT STATUS PID HOME FOLDER FLAGS NAME
 *
 * So a command's text never meets the line editor, and nothing is added to it. Each of the shell's reads has a
 * time limit, and each of agentd's replies does nothing if it comes too late and lands at the prompt. A line that
 * is typed at the prompt must be short: with no line editor, macOS drops what goes past 1,024 bytes.
 */
export interface Dialect {
  /** A line to type. It says `ready`, and runs the `script` that is sent in reply. */
  loader(key: string): string;
  /** Installs the functions, and says `installed`, with the fields of `prompt`. */
  script(key: string, preface: string): string;
  /** The line to type for each command. */
  call(name: DialectName): string;
  order(key: string, order: Order): string;
}

export const DIALECT_NAMES = ["bash", "zsh", "fish", "sh"] as const;

export type DialectName = (typeof DIALECT_NAMES)[number];

export interface Order {
  readonly name: DialectName;
  readonly nonce: string;
  readonly command: string;
  /** Printed before the command starts. */
  readonly preface: string;
}

/** How long a shell waits for an order, and for its release. `stty` can count to 25. */
export const ORDER_SECONDS = 25;
export const RELEASE_SECONDS = 2;
/** The most characters of unread input that a shell reports. */
export const LONGEST_UNREAD = 65_536;

/** A pager would wait for a key that no agent means to press. */
// biome-ignore format: a list
export const PAGERS = [
  "PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "AWS_PAGER", "SYSTEMD_PAGER", "PSQL_PAGER", "BAT_PAGER",
];

/**
 * For any `sh`: prints the marker $1 to descriptor 3, then copies input up to a line that ends in $3, for at most
 * $2 seconds. With the terminal's line editing off, a line has no limit, and an unfinished one is read too.
 */
export const LISTEN: string = [
  'set +eu; trap "" INT QUIT TSTP; IFS=; PATH=$PATH:/usr/bin:/bin',
  "t=; (echo | read -t 1 l) 2>/dev/null && t=-t$2",
  'm=$(stty -g 2>/dev/null) && stty -echo -icanon min 0 time "$2"0',
  'printf %s "$1" >&3',
  'while read -r $t l; do printf "%s\\n" "$l"; case $l in (*"$3") break;; esac; done',
  '[ -z "$m" ] || stty "$m"',
].join("; ");

/** A `printf` format for a marker with these fields. */
export function markerFormat(key: string, ...fields: string[]): string {
  return MARKER_FORMAT.start(key) + fields.join(MARKER_FORMAT.separator) + MARKER_FORMAT.end;
}

/** A line that every supported shell answers with `hello`. Only fish reads its last word as one backslash. */
export function hello(key: string, preface: string): string {
  return ` printf '${preface.replaceAll("\x1b", "\\033")}${markerFormat(key, "hello", "%s", "agentd")}' '\\\\'`;
}

/** A program that was killed may have left the terminal in any mode. A job that was suspended is yet to be killed. */
export type Aftermath = "none" | "reset" | "kill-reset";

/** Undoes what a full-screen program turns on. Entering the alternate screen first makes leaving it harmless. */
export const RESET_FORMAT: string = [
  "?1049h",
  "?1049l",
  "?1000l",
  "?1002l",
  "?1003l",
  "?1004l",
  "?1006l",
  "?1l",
  "?25h",
  ">4m",
  "<16u",
]
  .map((mode) => `\\033[${mode}`)
  .join("");

export function release(nonce: string, aftermath: Aftermath): string {
  return ` : ${aftermath === "none" ? "" : `${aftermath}-`}${nonce}`;
}
