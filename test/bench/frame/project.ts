import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../../..");

export const manifestOf = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

export const CLI = join(ROOT, manifestOf(ROOT).bin.agentd);

export const JITI = join(ROOT, "node_modules/.bin/jiti");

export const versionOf = (dependency: string) => manifestOf(join(ROOT, "node_modules", dependency)).version;

/** All that any contender is started with, so that nothing of the user's set-up slows one of them. */
export const environmentAt = (home: string) => ({
  PATH: process.env.PATH,
  HOME: home,
  LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
});
