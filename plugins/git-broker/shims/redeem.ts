import { connect } from "node:net";
import { type Grant, LEASE_VARIABLE, type Use } from "../protocol.js";

const ALIVE_MS = 3000;
/** Longer than a source may take. */
const ANSWER_MS = 55_000;

function exchange(path: string, request: object): Promise<string> {
  return new Promise((answered, failed) => {
    let received = "";
    const socket = connect(path).setEncoding("utf8").setTimeout(ALIVE_MS);
    socket.on("timeout", () => socket.destroy(new Error("it does not answer")));
    socket.on("error", ({ code, message }: NodeJS.ErrnoException) =>
      failed(new Error(`the Git broker is down (${code ?? message}); check \`agentd doctor\``)),
    );
    socket.on("data", (text: string) => {
      received += text;
      socket.setTimeout(ANSWER_MS);
    });
    socket.on("end", () => answered(received));
    socket.write(`${JSON.stringify(request)}\n`);
  });
}

/** Trades this session's lease for a credential, or throws the reason. Read by hand, as zod would slow each start. */
export async function redeem(socketPath: string, use: Use): Promise<Grant> {
  const lease = process.env[LEASE_VARIABLE];
  if (!lease) throw new Error(`this process has no Git lease: ${LEASE_VARIABLE} is not set`);
  const text = await exchange(socketPath, { version: 1, lease, use });
  const { host, username, token, refusal }: Record<string, unknown> = text.endsWith("}")
    ? JSON.parse(text)
    : {};
  if (typeof host === "string" && typeof username === "string" && typeof token === "string")
    return { host, username, token };
  throw new Error(typeof refusal === "string" ? refusal : "the Git broker stopped before it answered");
}

export function complain(error: unknown): void {
  process.stderr.write(`agentd: ${error instanceof Error ? error.message : error}\n`);
}
