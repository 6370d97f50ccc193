import { userInfo } from "node:os";

const REMOTE_SHELL = ["sh", "-c", 'exec "$(command -v "$SHELL" || command -v bash || echo sh)"'];

/** The command that stands for the user's shell. */
export function defaultShell(isLocal: boolean, named: string | null | undefined): string[] {
  if (!isLocal) return [...REMOTE_SHELL];
  const shell = named || loginShell();
  // A service account's shell is a program that refuses to be one.
  return [shell && !/\/(nologin|false)$/.test(shell) ? shell : "/bin/sh"];
}

/** Whether this is the command that stands for the user's shell on a backend that is not local. */
export function isRemoteShell(command: readonly string[]): boolean {
  return command.join("\0") === REMOTE_SHELL.join("\0");
}

function loginShell(): string | null {
  try {
    return userInfo().shell;
  } catch {
    // A container's user often has no entry in the password file.
    return null;
  }
}
