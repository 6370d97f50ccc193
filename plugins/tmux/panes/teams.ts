import { messageOf, type PaneRequest } from "agentd/plugin";
import { balance, splitFor } from "./balance.js";
import * as commands from "./commands.js";
import type { Window } from "./survey.js";
import type { Command, UserServer } from "./user-server.js";

/** What a window was last balanced for. While that stays the same, so do the borders that a person has dragged. */
function shapeOf({ layout, teammates }: Window): string {
  return [layout?.cols, layout?.rows, ...teammates.map(({ pane }) => pane)].join();
}

/** The teams in one of the user's tmux servers. tmux itself holds which panes are theirs, so a new daemon knows too. */
export class Teams {
  /** The sessions that had a pane when last seen. */
  sessions = new Set<string>();
  #shapes = new Map<string, string>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly server: UserServer,
    private readonly hasEnded: (session: string) => boolean,
  ) {}

  open(request: PaneRequest, leader: string): Promise<void> {
    return this.#inTurn(async () => {
      try {
        await this.#add(request, leader);
      } finally {
        await this.#tidy();
      }
    });
  }

  /** Closes what has ended, and rebalances or restores what has changed. Gives whether anything is left to watch. */
  tidy(): Promise<boolean> {
    return this.#inTurn(async () =>
      (await this.#tidy()).some(({ teammates, formerBorders }) => teammates.length > 0 || formerBorders),
    );
  }

  /** One at a time, as each step acts on a survey. */
  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step, step);
    this.#queue = result;
    return result;
  }

  async #add(request: PaneRequest, leader: string): Promise<void> {
    const windows = await this.#tidy();
    const window =
      windows.find(({ panes }) => panes.includes(leader)) ??
      windows.find(({ teammates }) => teammates.some((mate) => mate.leader === leader));
    if (!window) throw new Error("the leader's tmux pane is gone");
    const where = splitFor(window, leader);
    if (!where) throw new Error("the leader's tmux window has no room for another pane");

    const needsTitles = window.borders === "off" && !window.formerBorders;
    const made = await this.server.run(
      ...(needsTitles ? commands.showTitles(window, await this.server.run(commands.ownBorders(window))) : []),
      ...commands.keepingZoom(window, balance(window)),
      commands.split(window, where, request),
    );
    const [, pane, pid] = /^(%\d+) (\d+)$/m.exec(made) ?? [];
    if (!pane || !pid) throw new Error(`tmux did not name the new pane, and said: ${made}`);
    await this.server.run(...commands.adopt(window, { pane, pid, leader }, request));
  }

  async #tidy(): Promise<Window[]> {
    let windows = await this.server.survey();
    const closes = windows.flatMap((window) =>
      window.teammates
        .filter(({ session, isDead }) => isDead || this.hasEnded(session))
        .map(({ pane }) => commands.close(window, pane)),
    );
    if (closes.length > 0) {
      // A pane's `attach` exits with its session, and so may be there first.
      for (const close of closes) await this.#unlessGone(close);
      windows = await this.server.survey();
    }
    this.sessions = new Set(windows.flatMap(({ teammates }) => teammates.map(({ session }) => session)));
    const upkeep = windows.flatMap((window) => this.#upkeepOf(window));
    if (await this.#unlessGone(...upkeep))
      this.#shapes = new Map(windows.map((window) => [window.id, shapeOf(window)]));
    return upkeep.length > 0 ? this.server.survey() : windows;
  }

  #upkeepOf(window: Window): Command[] {
    if (window.teammates.length === 0) return window.formerBorders ? commands.restoreBorders(window) : [];
    const hasChanged = this.#shapes.get(window.id) !== shapeOf(window);
    return [
      ...commands.keepingZoom(window, hasChanged ? balance(window) : []),
      ...window.teammates.filter(({ isRetitled }) => isRetitled).map(({ pane }) => commands.retitle(pane)),
    ];
  }

  /** Gives false if a pane or window was closed since the survey. */
  async #unlessGone(...list: Command[]): Promise<boolean> {
    try {
      await this.server.run(...list);
      return true;
    } catch (error) {
      if (/can't find|no such (pane|window)/.test(messageOf(error))) return false;
      throw error;
    }
  }
}
