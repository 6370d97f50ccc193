import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { deferred, within } from "agentd/plugin";
import type { Assignment } from "./keeper.js";

const KEEPER = fileURLToPath(new URL("./keeper.js", import.meta.url));
const KEEPER_MS = 30_000;

/** Gives one keeper its program over a private socket, so that no value passes through tmux or a file. */
export class Handover {
  readonly #keeper = deferred<Socket>();
  readonly #server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    this.#socket = socket;
    this.#keeper.resolve(socket);
  });
  #socket: Socket | undefined;

  constructor(private readonly path: string) {}

  /** What the pane is to run. A flag for V8 itself would void Node.js's code cache, and slow the start by a third. */
  get paneCommand(): string[] {
    return [process.execPath, "--v8-pool-size=1", KEEPER, this.path];
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(this.path), "listening");
  }

  /** Resolves once the program is running. `paneClosed` cuts the wait for a keeper that will never call. */
  async assign(assignment: Assignment, paneClosed: Promise<unknown>): Promise<void> {
    const keeper = await within(
      KEEPER_MS,
      Promise.race([this.#keeper.promise, paneClosed.then(() => undefined)]),
      () => undefined,
    );
    if (!keeper) throw new Error(`the pane did not start ${KEEPER}`);
    const fault = await text(keeper.end(JSON.stringify(assignment)));
    if (fault) throw new Error(fault);
  }

  close(): void {
    this.#socket?.destroy();
    this.#server.close();
  }
}
