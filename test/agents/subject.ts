import type { ModelApi } from "./model.js";

/** Where one run of a real CLI takes place. The folders exist, and are empty. */
export interface Site {
  mode: "terminal" | "structured";
  /** The `node_modules` that holds the CLI, installed without its scripts. */
  modules: string;
  home: string;
  cwd: string;
  /** The scripted model, as `http://127.0.0.1:PORT`. */
  url: string;
}

/** A real CLI under test. */
export interface Subject {
  /** The adapter's name. */
  name: string;
  /** For `npm install`, with its version. */
  package: string;
  reportsCost: boolean;
  api: ModelApi;
  /** Gives a line of the CLI's as a recording should keep it, or undefined to leave it out. It is for the vendor's own prose. */
  abridge?(line: Record<string, unknown>): object | undefined;
  /**
   * Writes the CLI's settings into `home`, so that it starts with no dialog, and asks leave before `touch FILE`.
   * The program gets `env`, with HOME, PATH, LANG and nothing else.
   */
  prepare(site: Site): { command: string[]; args?: string[]; env: Record<string, string> };
}
