import { has, OPTIONAL_PROGRAMS } from "./programs.js";

export default function checkPrograms() {
  const missing = OPTIONAL_PROGRAMS.filter((program) => !has(program)).join(", ");
  if (missing && process.env.CI) throw new Error(`CI must run every test, and these are missing: ${missing}`);
  if (missing) console.warn(`Not installed, so their tests are skipped: ${missing}. .ci/run installs them.`);
}
