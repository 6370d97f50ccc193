import { randomInt } from "node:crypto";
import { DEFAULT_SIZE } from "../api/size.js";
import type { SessionRecord } from "../store/session-store.js";

/** No vowels, so that an id never spells a word that someone would use as a name. */
const ALPHABET = "23456789bcdfghjkmnpqrstvwxz";
const ID_LENGTH = 10;

export function newSessionId(): string {
  return Array.from({ length: ID_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
}

type Required = "id" | "backend" | "capabilities" | "created_by";

/** The record of a session that begins now. Fields left undefined get their defaults. */
export function newRecord(given: Pick<SessionRecord, Required> & Partial<SessionRecord>): SessionRecord {
  return {
    id: given.id,
    name: given.name ?? null,
    backend: given.backend,
    command: given.command ?? [],
    cwd: given.cwd ?? null,
    cols: given.cols ?? DEFAULT_SIZE.cols,
    rows: given.rows ?? DEFAULT_SIZE.rows,
    labels: given.labels ?? {},
    capabilities: given.capabilities,
    state: given.state ?? "starting",
    reason: null,
    exit: null,
    details: {},
    max_lifetime_s: given.max_lifetime_s ?? null,
    idle_timeout_s: given.idle_timeout_s ?? null,
    created_at: new Date().toISOString(),
    created_by: given.created_by,
    ended_at: null,
  };
}
