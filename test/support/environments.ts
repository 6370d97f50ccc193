import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client, CreateSession } from "agentd/client";
import { expect } from "vitest";
import { PATIENCE_MS } from "./clock.js";
import { scratch } from "./scratch.js";

/** Starts a session that lives on, and gives the variables that its program got. They never cross its terminal. */
export async function variablesOf(client: Client, request: CreateSession) {
  const file = join(scratch(), "env");
  const session = await client.sessions.create({
    command: ["sh", "-c", 'env -0 >"$0"; echo written; exec cat', file],
    ...request,
  });
  const { matched } = await client.sessions.wait(session.id, { text: "written", timeout_ms: PATIENCE_MS });
  expect(matched).toBe(true);
  const pairs = readFileSync(file, "utf8").split("\0").slice(0, -1);
  const env: Record<string, string> = Object.fromEntries(
    pairs.map((pair) => /^([^=]*)=(.*)$/s.exec(pair).slice(1)),
  );
  return { ...(await client.sessions.get(session.id)), env };
}

/** The files under a folder that hold this text. */
export function filesWith(folder: string, text: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}
