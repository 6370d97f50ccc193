import { has, PROGRAMS_IN_CI } from "./programs.js";
import { makeFolder, removeFolder } from "./scratch.js";

export default function setUp() {
  const missing = PROGRAMS_IN_CI.filter((program) => !has(program)).join(", ");
  if (missing && process.env.CI) throw new Error(`CI must run every test, and these are missing: ${missing}`);
  if (missing) console.warn(`Not installed, so their tests are skipped: ${missing}. .ci/run installs them.`);

  // No shell in a test may read the start-up files of whoever runs it.
  const home = makeFolder();
  process.env.HOME = home;
  return () => removeFolder(home);
}
