/** What the terminal modes of all the CLIs share. An adapter describes its CLI, and `driveTerminal` does the rest. */

export type { PermissionDialog, Reader, Sign, TerminalCli, View } from "./cli.js";
export { driveTerminal } from "./driver.js";
export { squeezed } from "./screen-text.js";
export { spoolCommand, spoolPath } from "./spool.js";
