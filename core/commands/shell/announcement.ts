import { type ShellFamily, shellFamilyOf } from "../../plugin/local/shells.js";
import { DIALECT_NAMES, type DialectName } from "./dialect.js";

/** What a shell says of itself at a prompt. */
export interface Announcement {
  readonly dialect: DialectName;
  /** What its program's name makes it. That differs where `sh` is bash, as on macOS. */
  readonly family: ShellFamily;
  readonly status: number;
  readonly pid: number;
  readonly home: string;
  readonly cwd: string;
  readonly isInteractive: boolean;
}

export function announcementOf([
  name,
  status,
  pid,
  home = "",
  cwd = "",
  flags = "",
  program = "",
]: readonly string[]): Announcement {
  const dialect = DIALECT_NAMES.find((known) => known === name) ?? "sh";
  const family = shellFamilyOf(program) ?? dialect;
  return {
    dialect,
    family,
    status: Number(status),
    pid: Number(pid),
    home,
    cwd,
    isInteractive: flags.includes("i"),
  };
}
