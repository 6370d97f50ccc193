import { AgentdError } from "../../api/errors.js";
import { connect } from "../connect.js";
import { print, printJson } from "../output.js";

export async function screen(
  id: string,
  { json, ...query }: { json?: boolean; scrollback?: number; unwrap?: boolean },
): Promise<void> {
  const found = await connect().sessions.screen(id, query);
  if (json) printJson(found);
  else print(found.text);
}

export async function send(
  id: string,
  words: string[],
  { keys, enter }: { keys?: string[]; enter: boolean },
): Promise<void> {
  const { sessions } = connect();
  if (words.length > 0 || keys) {
    await sessions.input(id, { text: words.join(" "), keys: keys ?? (enter ? ["Enter"] : []) });
    return;
  }
  if (process.stdin.isTTY) {
    throw new AgentdError("invalid_request", "there is nothing to send", {
      hint: "Give text or --keys, or pipe text in.",
    });
  }
  await sessions.get(id);
  for await (const text of process.stdin.setEncoding("utf8")) await sessions.input(id, { text });
}
