import { AgentdError, messageOf } from "../api/errors.js";
import { parse, type Schema } from "../api/validation.js";
import type { CallContext } from "./endpoints.js";

/** Reads a request's JSON body, whatever its content type, or throws a 400 that names every mistake. */
export async function readJsonBody<T>(request: { text(): Promise<string> }, schema: Schema<T>): Promise<T> {
  return parseJsonBody(await request.text(), schema);
}

/** As `readJsonBody`, for a body that has been read. */
export async function parseJsonBody<T>(text: string, schema: Schema<T>): Promise<T> {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (cause) {
    // The parser quotes the text around the fault, which may be a secret.
    const [position] = /at position \d+/.exec(messageOf(cause)) ?? [];
    throw new AgentdError("invalid_request", `the body is not valid JSON${position ? ` ${position}` : ""}`);
  }
  return parse(schema, value);
}

/**
 * For a backend's routes and streams: finds its own state for the session with this id or name.
 * Throws if the caller may not see the session, or if it is not running on the backend named `backend`.
 */
export async function runningSessionOf<T>(
  { client }: Pick<CallContext, "client">,
  idOrName: string,
  backend: { readonly name: string; find(id: string): T | undefined },
): Promise<T> {
  const session = await client.sessions.get(idOrName);
  if (session.backend !== backend.name) {
    throw new AgentdError(
      "invalid_request",
      `session "${idOrName}" runs on "${session.backend}", not "${backend.name}"`,
    );
  }
  const found = backend.find(session.id);
  if (found === undefined)
    throw new AgentdError("session_not_running", `session "${idOrName}" is ${session.state}`);
  return found;
}
