import fc from "fast-check";
import { anyByte } from "./streams.js";

/** fast-check favours small numbers, which would leave the end of a long input alone. */
export const place = fc.noBias(fc.nat(1_000_000));

const splice = fc.record({
  at: place,
  removed: fc.nat(6),
  added: fc.oneof(fc.constant(""), anyByte, fc.record({ from: place, length: fc.nat(30) })),
});

/** Text with a few stretches dropped, replaced by a byte, or copied from elsewhere in it. */
export function damaged(texts: fc.Arbitrary<string>) {
  return fc.tuple(texts, fc.array(splice, { maxLength: 4 })).map(([whole, splices]) =>
    splices.reduce((text, { at, removed, added }) => {
      const [to, from] = [at, Object(added).from].map((index) => index % (text.length + 1));
      const inserted = typeof added === "string" ? added : text.slice(from, from + added.length);
      return text.slice(0, to) + inserted + text.slice(to + removed);
    }, whole),
  );
}

// biome-ignore format: a list
/** What a reader of JSON is least likely to expect. `undefined` removes a member. */
export const oddValue = fc.oneof(
  fc.constantFrom(undefined, null, true, 0, -1, 0.5, 2 ** 53, 1e308, "", [], {}, [null], [[]], [{}]),
  fc.constantFrom("__proto__", "constructor", "toString", "\n", "\ud800", "\x1b[2J", { toString: 1 }),
);

/** Every member of `value`, at any depth, as its holder and its key. */
export function membersOf(value: unknown): [holder: object, key: string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => [[value, key], ...membersOf(member)]);
}

/** A copy of `value` with one member replaced, as it would arrive in JSON. */
export function withMember(value: unknown, at: number, replacement: unknown) {
  const root = [structuredClone(value)];
  const members = membersOf(root);
  const [holder, key] = members[at % members.length];
  holder[key] = replacement;
  return JSON.parse(JSON.stringify(root))[0];
}

/** JSON values with an odd member somewhere. */
export const mutated = (values: fc.Arbitrary<unknown>) =>
  fc.tuple(values, place, oddValue).map((choice) => withMember(...choice));
