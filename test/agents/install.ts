import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TestProject } from "vitest/node";
import { SUBJECTS } from "./subjects.js";

declare module "vitest" {
  interface ProvidedContext {
    /** The `node_modules` that holds the CLIs. */
    modules: string;
  }
}

/** Installs the CLIs for this run, unless AGENTD_TEST_AGENTS_DIR names a folder that has them. */
export default function install(project: TestProject) {
  const given = process.env.AGENTD_TEST_AGENTS_DIR;
  const folder = given ? resolve(given) : mkdtempSync(join(tmpdir(), "agentd-agents-"));
  project.provide("modules", join(folder, "node_modules"));
  if (given) return undefined;
  const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, ...SUBJECTS.map((subject) => subject.package)], {
    cwd: folder,
    stdio: "inherit",
  });
  return () => rmSync(folder, { recursive: true, force: true });
}
