/**
 * What counts as a break, for the published types and the wire alike. Both are read as shapes. An array's
 * items, a function's parameters and its result are members like any field.
 */

/** The forms that a value may take. */
export type Shape = readonly Form[];

export interface Form {
  /** What tells it from its siblings, such as `string`, `"running"` or `object with type "exit"`. */
  readonly label: string;
  /** Labels of the forms that take all that this one does. */
  readonly within?: readonly string[];
  /** One of a set that may grow: a value of an enum, or a kind of frame. */
  readonly isOneOfMany?: boolean;
  /** Only agentd makes one, so a user who gives it is only handing it back. */
  readonly isAgentds?: boolean;
  /** JSON Schema's bounds and default. */
  readonly terms?: Readonly<Record<string, unknown>>;
  members?(): ReadonlyMap<string, Member>;
}

export interface Member {
  readonly shape: Shape;
  readonly isOptional?: boolean;
  /** It travels the other way, as a parameter does. */
  readonly isReversed?: boolean;
}

/** Whether users give it to agentd, or get it. What is only named can break by a loss alone. */
export type Direction = "given" | "got" | "named";

const REVERSED = { given: "got", got: "given", named: "named" } as const;

function tightened(old: Form["terms"] = {}, now: Form["terms"] = {}): string[] {
  return [...new Set([...Object.keys(old), ...Object.keys(now)])].filter((term) => {
    if (term === "default") return term in old && JSON.stringify(old[term]) !== JSON.stringify(now[term]);
    if (!(term in now)) return false;
    if (!(term in old)) return true;
    if (/min/i.test(term)) return Number(now[term]) > Number(old[term]);
    return /max/i.test(term) ? Number(now[term]) < Number(old[term]) : now[term] !== old[term];
  });
}

/** Finds the ways in which a program that was written for one shape would fail with another. */
export class Comparison {
  readonly breaks: string[] = [];
  readonly #compared = new Map<Form, Map<Form, Set<Direction>>>();

  shapes(at: string, old: Shape, now: Shape, direction: Direction): void {
    const unmatched = [...now];
    for (const form of old) {
      const index = unmatched.findIndex(({ label }) => label === form.label);
      const wider = now.find(({ label }) => label === "unknown" || form.within?.includes(label));
      const heir = index >= 0 ? unmatched.splice(index, 1)[0] : direction === "got" ? undefined : wider;
      const place = form.label.startsWith("object with") ? `${at}{${form.label.slice(12)}}` : at;
      if (heir) this.#forms(place, form, heir, form.isAgentds ? "got" : direction);
      else if (form.label !== "unknown" || direction !== "got")
        this.breaks.push(`${at} has lost ${form.label}`);
    }
    if (direction !== "got" || old.some(({ label }) => label === "unknown")) return;
    const isASet = old.some(({ isOneOfMany }) => isOneOfMany);
    for (const { label, isOneOfMany } of unmatched)
      if (!(isOneOfMany && isASet)) this.breaks.push(`${at} may now be ${label}`);
  }

  #forms(at: string, old: Form, now: Form, direction: Direction): void {
    if (!this.#isNew(old, now, direction)) return;
    if (direction === "given")
      for (const term of tightened(old.terms, now.terms)) this.breaks.push(`${at} has another ${term}`);
    if (old.members && now.members) this.#members(at, old.members(), now.members(), direction);
  }

  #members(at: string, old: ReadonlyMap<string, Member>, now: ReadonlyMap<string, Member>, outer: Direction) {
    for (const name of new Set([...old.keys(), ...now.keys()])) {
      const [was, is] = [old.get(name), now.get(name)];
      const direction = (was ?? is)?.isReversed ? REVERSED[outer] : outer;
      const place = /^[\w$-]/.test(name) ? `${at}.${name}` : at + name;
      if (!is) this.breaks.push(`${place} is gone`);
      else if (direction === "given" && !is.isOptional && (!was || was.isOptional))
        this.breaks.push(`${place} is now required`);
      else if (direction === "got" && is.isOptional && was && !was.isOptional)
        this.breaks.push(`${place} may now be missing`);
      if (was && is) this.shapes(place, was.shape, is.shape, direction);
    }
  }

  /** Shapes may hold themselves, and each break is told once. */
  #isNew(old: Form, now: Form, direction: Direction): boolean {
    const heirs = this.#compared.get(old) ?? new Map<Form, Set<Direction>>();
    const directions = heirs.get(now) ?? new Set();
    if (directions.has(direction) || (direction === "named" && directions.size > 0)) return false;
    this.#compared.set(old, heirs.set(now, directions.add(direction)));
    return true;
  }
}

/** Tells the objects of a union apart: by the value of a field such as `type`, else by the fields that each needs. */
export function toldApart(shape: Shape): Shape {
  if (shape.filter(({ label }) => label === "object").length < 2) return shape;
  return shape.flatMap((form) => {
    if (form.label !== "object") return [form];
    const members = form.members?.() ?? new Map<string, Member>();
    const tag = ["type", "kind"].find((name) => members.get(name)?.shape.every((value) => value.isOneOfMany));
    const needed = [...members].flatMap(([name, { isOptional }]) => (isOptional ? [] : [name])).sort();
    if (!tag) return [{ ...form, label: `object with ${needed.join(", ")}` }];
    return (members.get(tag)?.shape ?? []).map(({ label }) => ({
      ...form,
      label: `object with ${tag} ${label}`,
      isOneOfMany: true,
    }));
  });
}

/** `make`, run once at most. */
export function lazy<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
