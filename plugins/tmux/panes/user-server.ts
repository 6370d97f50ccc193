import { messageOf } from "agentd/plugin";
import type { Installation } from "../installation.js";
import type { Address } from "./place.js";
import { SURVEY_FORMAT, type Window, windowsOf } from "./survey.js";

export type Command = readonly string[];

/** The user's own tmux server. agentd is a guest here: it attaches no client, and sets nothing globally. */
export class UserServer {
  constructor(
    readonly address: Address,
    private readonly tmux: Installation,
  ) {}

  /** Runs commands as one list, which tmux draws nothing in the middle of, and gives up at the first failure. */
  async run(...commands: Command[]): Promise<string> {
    if (commands.length === 0) return "";
    // tmux takes a `;` at the end of any argument for the end of the command.
    const words = commands.flatMap((command) => [";", ...command.map((word) => word.replace(/;$/, "\\;"))]);
    try {
      return (await this.tmux.exec(["-u", "-S", this.address.socket, ...words.slice(1)])).trim();
    } catch (cause) {
      throw new Error(`tmux: ${String(Object(cause).stderr || messageOf(cause)).trim()}`, { cause });
    }
  }

  /** Its windows as they are now. None if the server has gone, or another has taken its socket. */
  async survey(): Promise<Window[]> {
    try {
      return windowsOf(await this.run(["list-panes", "-a", "-F", SURVEY_FORMAT]), this.address.pid);
    } catch (error) {
      if (/no server running|no current target|error connecting.*No such file/.test(messageOf(error)))
        return [];
      throw error;
    }
  }
}
