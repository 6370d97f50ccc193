import type { Logger } from "../../plugin/plugin.js";
import type { Session } from "../session.js";

/** Takes the emulator's answers to the program. One may be due before the backend's `start` has resolved. */
export class QueryReplies {
  #unsent = "";

  constructor(
    private readonly session: Session,
    private readonly log: Logger,
  ) {}

  send(text = ""): void {
    const { link, isLive, record } = this.session;
    this.#unsent += text;
    if (!link || !this.#unsent) return;
    const bytes = Buffer.from(this.#unsent);
    this.#unsent = "";
    if (!isLive || !record.capabilities.interactive) return;
    link
      .call("answer a query", () => link.input.push(bytes))
      .catch((err: unknown) =>
        this.log.debug({ err, session: record.id }, "a terminal query went unanswered"),
      );
  }
}
