import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AgentdError, errnoOf } from "../api/errors.js";

/** Finds what `newSecret` makes, anywhere in a text. */
export const SECRETS = /agentd_[\w-]{43}/g;

/** The global `crypto` loads on its first use, so a command that only reads a token does not pay for it. */
export const newSecret = (): string =>
  `agentd_${crypto.getRandomValues(Buffer.alloc(32)).toString("base64url")}`;

export const ownerTokenPath = (stateDir: string): string => join(stateDir, "token");

/** The owner token that is kept in the state folder, if there is one. */
export function readOwnerToken(stateDir: string): string | undefined {
  return readTokenFile(ownerTokenPath(stateDir));
}

/** Undefined for a file that is missing or empty. */
export function readTokenFile(path: string): string | undefined {
  try {
    const token = readFileSync(path, "utf8").trim();
    return token ? checkToken(token, path) : undefined;
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** The kept owner token; one is made on first use. */
export function ensureOwnerToken(stateDir: string): string {
  const path = ownerTokenPath(stateDir);
  let token = readOwnerToken(stateDir);
  if (!token) {
    token = newSecret();
    writeFileSync(path, `${token}\n`, { mode: 0o600 });
  }
  chmodSync(path, 0o600);
  return token;
}

/** Refuses a token that no Authorization header could carry. */
export function checkToken(token: string, source: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new AgentdError("invalid_config", `the token in ${source} has a space or a character outside ASCII`, {
    hint: "Use one line of letters, digits and punctuation, such as the output of `openssl rand -hex 32`.",
  });
}
