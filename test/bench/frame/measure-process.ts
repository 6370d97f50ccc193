/**
 * Runs one measure, and sends its rows to `main.ts`. Each has a process of its own,
 * since the heap that one leaves would slow the next one's forks, and so its peers.
 */

import { profileDaemons } from "../contenders/daemon.js";
import { MissingError } from "./missing.js";
import { versions } from "./report.js";
import { runProgram } from "./scope.js";

const { name, rounds, quick, profile } = JSON.parse(process.argv[2]);
if (profile) profileDaemons(profile);

await runProgram(async (scope) => {
  try {
    const { default: measure } = await import(`../measures/${name}.ts`);
    const rows = await measure({ scope, rounds, quick });
    await new Promise((sent) => process.send({ rows, versions: [...versions] }, sent));
  } catch (error) {
    if (!(error instanceof MissingError)) throw error;
    console.error(`Going on without the measure "${name}": ${error.message}`);
  }
});
