import { quoted, type SessionInfo } from "agentd/client";

export function dollars(cost: number): string {
  return cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
}

/** With its thousands set apart. */
export function figure(number: number): string {
  return number.toLocaleString("en-US");
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${figure(number)} ${number === 1 ? noun : plural}`;
}

/** Foreign text in which nothing can hide or reorder itself. Line ends and tabs stay. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}|[\u200b\u2028\u2029\ufeff]/gu,
    (char) => `\\u{${char.charCodeAt(0).toString(16)}}`,
  );
}

/** What the console calls a session. */
export function titleOf({ name, agent, command, id }: SessionInfo): string {
  return visible(name ?? `${agent ?? command[0]?.split("/").at(-1) ?? "session"} ${id.slice(0, 4)}`);
}

export function labelsOf({ labels }: SessionInfo): string[] {
  return Object.entries(labels).map(([key, value]) => (value ? `${key}=${value}` : key));
}

/** The line that gives these arguments. */
export function lineOf(words: readonly string[]): string {
  return words.map(quoted).join(" ");
}
