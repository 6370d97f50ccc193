import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "agentd";
import type { CreateSession } from "agentd/client";
import { expect } from "vitest";
import type { TestDaemon } from "../daemon.js";
import { scratch } from "../scratch.js";
import { ORIGIN, TOKEN } from "./forge.js";

export const LIST_APP = `git ls-remote ${ORIGIN}/acme/app.git`;

export function tokenFile(text = `${TOKEN}\n`) {
  return { token: { file: join(scratch({ token: text }), "token") } };
}

export function withBroker(source: object = tokenFile(), plugins: Config["plugins"] = { pty: {} }): Config {
  return { plugins: { ...plugins, "git-broker": { options: { credentials: { [ORIGIN]: source } } } } };
}

/** Starts a session that stays, and gives its variables, and a way to run a script with exactly those. */
export async function holdSession({ sessions }: Pick<TestDaemon, "sessions">, request: CreateSession) {
  const file = join(scratch(), "env");
  const command = ["sh", "-c", `env -0 > ${file}.new; mv ${file}.new ${file}; exec cat`];
  const session = await sessions.create({ command, ...request });
  await expect.poll(() => existsSync(file)).toBe(true);
  const pairs = readFileSync(file, "utf8").matchAll(/([^=\0]+)=([^\0]*)\0/g);
  const env: Record<string, string> = Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));
  const run = (script: string, shell = ["sh", "-c"], input = "") =>
    new Promise<{ ok: boolean; text: string }>((ended) => {
      const [program = "", ...args] = [...shell, script];
      execFile(program, args, { env, cwd: env.PWD }, (error, out, err) =>
        ended({ ok: !error, text: out + err }),
      ).stdin?.end(input || undefined);
    });
  return { id: session.id, env, run };
}

export function refused(reason: string) {
  return { ok: false, text: expect.stringContaining(reason) };
}
