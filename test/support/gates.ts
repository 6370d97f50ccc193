import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";

/** Files by which a test and a session's script wait for each other while no daemon is there to relay. */
export function gatesIn(folder: string) {
  const isReached = (name: string) => existsSync(join(folder, name));
  return {
    /** For the script: wait until the test opens the gate. */
    await: (name: string) => `until [ -e '${join(folder, name)}' ]; do sleep 0.02; done`,
    open: (name: string) => writeFileSync(join(folder, name), ""),
    /** For the script: say that it has come this far. */
    mark: (name: string) => `: >'${join(folder, name)}'`,
    isReached,
    reached: (name: string) => expect.poll(() => isReached(name)).toBe(true),
  };
}
