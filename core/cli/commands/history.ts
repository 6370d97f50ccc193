import { once } from "node:events";
import { deferred } from "../../api/deadline.js";
import { AgentdError } from "../../api/errors.js";
import { COLOURS } from "../../api/sequences.js";
import type { LogEntry } from "../../client/index.js";
import { connect } from "../connect.js";
import { paint, print, printable, printableLines } from "../output.js";

interface LogOptions {
  follow?: boolean;
  search?: string;
  kind?: string[];
  json?: boolean;
}

/** A program's line without its colours. Any other control character is spelt out. */
function plain(line: string): string {
  return printableLines(line.replace(COLOURS, ""));
}

function lineOf({ at, kind, text: said, data }: LogEntry): string {
  const speaker = kind === "message" ? (Object(data).from ?? Object(data).role) : undefined;
  const text = speaker ? `${speaker}: ${said}` : said;
  const label = paint(
    ["warning", "gap", "error"].includes(kind) ? "yellow" : "bold",
    printable(kind).padEnd(11),
  );
  return `${paint("dim", at)}  ${label}  ${text.split(/\r?\n/).map(plain).join("\n    ")}`;
}

export async function logs(idOrName: string, { follow, search, kind, json }: LogOptions): Promise<void> {
  const client = connect();
  const { id } = await client.sessions.get(idOrName);
  let after = 0;

  async function printNew(): Promise<void> {
    for (let hasMore = true; hasMore; ) {
      const { entries, next } = await client.sessions.log(id, { q: search, kind, after, limit: 1000 });
      for (const entry of entries) print(json ? JSON.stringify(entry) : lineOf(entry));
      after = entries.at(-1)?.seq ?? after;
      hasMore = next !== null;
    }
  }
  if (!follow) return printNew();

  // Events only say when to look. The stream is open before the first look, so nothing falls between.
  const opened = deferred();
  const events = client.events({ session: id, onOpen: opened.resolve });
  let event = events.next();
  await Promise.race([opened.promise, event]);
  for (;;) {
    const { exit } = await client.sessions.get(id);
    await printNew();
    if (exit) return;
    await event;
    event = events.next();
  }
}

export async function recording(id: string): Promise<void> {
  if (process.stdout.isTTY) {
    throw new AgentdError("invalid_request", "a recording is not for reading as it is", {
      hint: "Redirect it to a file, and play that with `asciinema play`.",
    });
  }
  for await (const chunk of await connect().sessions.recording(id)) {
    if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
  }
}
