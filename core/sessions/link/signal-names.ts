import { constants } from "node:os";
import { AgentdError } from "../../api/errors.js";
import { suggest } from "../../api/nearest.js";

const SIGNALS = Object.keys(constants.signals);

/** Linux and macOS give these numbers the same meaning. A session need not be on the daemon's system. */
const PORTABLE_NUMBERS = [1, 2, 3, 4, 5, 6, 8, 9, 11, 13, 14, 15, 21, 22, 24, 25, 26, 27, 28];

/** The name of the signal with this number, which may be given as text. */
export function signalNumbered(given: string | number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => `${number}` === `${given}`)?.[0];
}

function isSignal(name: string): name is NodeJS.Signals {
  return SIGNALS.includes(name);
}

/** Takes `SIGINT`, `int` or `2`. */
export function parseSignal(given: string | number): NodeJS.Signals {
  const text = String(given).trim();
  const numbered = signalNumbered(text);
  if (numbered && !PORTABLE_NUMBERS.includes(Number(text))) {
    throw new AgentdError("invalid_request", `signal ${text} is not the same on Linux and macOS`, {
      hint: `Give its name. On the daemon's machine, that is ${numbered}.`,
    });
  }
  const name = numbered ?? text.toUpperCase().replace(/^(SIG)?/, "SIG");
  if (isSignal(name)) return name;
  throw new AgentdError("invalid_request", `unknown signal ${JSON.stringify(given)}`, {
    hint: suggest(name, SIGNALS, "Known"),
  });
}
