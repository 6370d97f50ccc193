import { setTimeout as sleep } from "node:timers/promises";
import { READY, type Relay, type Terminal } from "../contenders/terminal.js";
import { type Run, repeat, type Trial, timed } from "../frame/measure.js";
import { median } from "../frame/statistics.js";

/** The program echoes, as a line editor does, and not the kernel. */
export const ECHO_SCRIPT = `stty raw -echo; printf ${READY}; exec cat`;

/** Keys come apart, as a person's do, so that every process has gone back to sleep. */
const PAUSE_MS = 1;
const KEY = Buffer.from("x");

/** Types `count` keys, and gives the milliseconds until each came back. */
export function echoTimes(terminal: Terminal, count: number): Promise<number[]> {
  return repeat(count, async () => {
    await sleep(PAUSE_MS);
    const echoed = terminal.readExactly(KEY);
    return timed(() => {
      terminal.type("x");
      return echoed;
    });
  });
}

/** The median echo in a new terminal. */
export function echoTrial({ quick }: Run, relay: Relay): Trial {
  return async (scope) => median(await echoTimes(await relay.open(scope, ECHO_SCRIPT), quick ? 150 : 500));
}
