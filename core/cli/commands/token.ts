import type { Role, TokenInfo } from "../../client/index.js";
import { connect } from "../connect.js";
import { note, print, printJson, referTo, roughly } from "../output.js";
import { connectOrStart } from "../start-daemon.js";
import { printTable } from "../table.js";

interface CreateOptions {
  role: Role;
  name?: string;
  session?: string[];
  backend?: string[];
  profile?: string[];
  ttl?: number;
  json?: boolean;
}

export async function create({
  role,
  name,
  session,
  backend,
  profile,
  ttl,
  json,
}: CreateOptions): Promise<void> {
  const made = await (await connectOrStart()).tokens.create({
    role,
    name,
    sessions: session,
    backends: backend,
    profiles: profile,
    ttl_s: ttl,
  });
  if (json) return printJson(made);
  print(made.token);
  note(`this is the only time that it is shown. To end it: agentd token revoke ${made.id}`);
}

export async function ls({ json }: { json?: boolean }): Promise<void> {
  const client = connect();
  const tokens = await client.tokens.list();
  if (json) return printJson({ tokens });
  if (tokens.length === 0) return note("no tokens but the owner's; `agentd token create` makes one");
  const names = new Map((await client.sessions.list()).map((session) => [session.id, referTo(session)]));
  const reachOf = ({ sessions }: TokenInfo): string =>
    sessions === null ? "all" : [...sessions.map((id) => names.get(id) ?? id), "its own"].join(", ");
  printTable(
    ["ID", "NAME", "ROLE", "EXPIRES", "BACKENDS", "PROFILES", "SESSIONS"],
    tokens.map((token) => [
      token.id,
      token.name,
      token.role,
      token.expires_at === null
        ? "never"
        : `in ${roughly(Date.parse(token.expires_at) - Date.now(), Math.round)}`,
      token.backends?.join(", ") ?? "all",
      token.profiles?.join(", ") ?? "all",
      reachOf(token),
    ]),
  );
}

export async function revoke(id: string): Promise<void> {
  note(`revoked ${(await connect().tokens.revoke(id)).name}`);
}
