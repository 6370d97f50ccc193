import type { Client } from "agentd/client";

export async function castOf(client: Client, id: string) {
  const chunks = [];
  for await (const chunk of await client.sessions.recording(id)) chunks.push(chunk);
  const text = Buffer.concat(chunks).toString();
  const [header, ...events] = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const dataOf = (code: string): string[] =>
    events.filter((event) => event[1] === code).map((event) => event[2]);
  return { text, header, events, output: dataOf("o").join(""), markers: dataOf("m") };
}

/** What `seq from to` prints in a terminal. */
export function numberedLines(from: number, to: number) {
  return Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\r\n`).join("");
}
