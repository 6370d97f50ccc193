import { mistake } from "./argument-list.js";
import type { Shape } from "./shape.js";

/** What is typed into the controls of schemas, by each one's path. A list's entry has the keys of its items. */
export type Entries = Readonly<Record<string, string>>;

export const below = (path: string, key: string): string => `${path}/${encodeURIComponent(key)}`;

export const itemKeysOf = (entry: string | undefined): string[] => entry?.split(",").filter(Boolean) ?? [];

/** `subPath` and `sub_path` are both "Sub path". */
export function labelOf(key: string, shape: Shape): string {
  const words = key.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_-]+/g, " ");
  return shape.title ?? words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

export function numberOf(text: string, label: string): number | undefined {
  if (text.trim() === "") return undefined;
  if (Number.isFinite(Number(text))) return Number(text);
  throw mistake(`${label} is not a number`, "Write it like 2 or 0.5.");
}

function jsonOf(text: string, label: string): unknown {
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch (error) {
    throw mistake(`${label} is not JSON`, error instanceof Error ? error.message : String(error));
  }
}

/** What stands for a required value that needs no typing. */
export function leastOf(shape: Shape): unknown {
  if (shape.kind === "list") return [];
  if (shape.kind === "choice") return shape.values.length === 1 ? shape.values[0] : undefined;
  if (shape.kind !== "object") return undefined;
  const required = shape.members.filter(({ isRequired }) => isRequired);
  return Object.fromEntries(required.map(({ key, shape: inner }) => [key, leastOf(inner)]));
}

/** The value that the entries at `path` make; undefined if all are empty. The daemon checks the rest. */
export function valueAt(shape: Shape, path: string, entries: Entries, label: string): unknown {
  const entry = entries[path] ?? "";
  switch (shape.kind) {
    case "text":
      return entry || undefined;
    case "number":
      return numberOf(entry, label);
    case "json":
      return jsonOf(entry, label);
    case "choice":
      return entry ? shape.values[Number(entry)] : undefined;
    case "either": {
      const form = entry ? shape.forms[Number(entry)] : undefined;
      return form && (valueAt(form, below(path, entry), entries, label) ?? leastOf(form));
    }
    case "list": {
      const items = itemKeysOf(entry).map((key) => valueAt(shape.item, below(path, key), entries, label));
      const filled = items.filter((item) => item !== undefined);
      return filled.length > 0 ? filled : undefined;
    }
    case "object": {
      const filled = shape.members.flatMap(({ key, shape: inner }) => {
        const value = valueAt(inner, below(path, key), entries, labelOf(key, inner));
        return value === undefined ? [] : [[key, value]];
      });
      return filled.length > 0 ? Object.assign({}, leastOf(shape), Object.fromEntries(filled)) : undefined;
    }
  }
}
