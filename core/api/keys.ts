import { AgentdError } from "./errors.js";
import { bytesOfKey, KEY_NAMES } from "./key-bytes.js";
import { nearest } from "./nearest.js";

/** As `bytesOfKey`, with a 400 for a name that is no key. It stands apart, as the client imports no library. */
export function encodeKey(name: string, applicationCursor = false): string {
  const bytes = bytesOfKey(name, applicationCursor);
  if (bytes !== undefined) return bytes;
  const guess = nearest(name, KEY_NAMES);
  throw new AgentdError("invalid_request", `unknown key ${JSON.stringify(name.slice(0, 100))}`, {
    hint: `${guess ? `Did you mean "${guess}"? ` : ""}A key is one character or one of ${KEY_NAMES.join(", ")}, after any of C-, M- and S-.`,
  });
}
