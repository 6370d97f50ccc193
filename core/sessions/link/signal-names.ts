import { constants } from "node:os";

/** The name of the signal with this number, which may be given as text. */
export function signalNumbered(given: string | number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => `${number}` === `${given}`)?.[0];
}
