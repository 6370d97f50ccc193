import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { AgentdError, deferred, messageOf } from "agentd/plugin";
import type { Client, ServerHostKeyAlgorithm } from "ssh2";
import type { Destination } from "../hosts/destination.js";
import { type KnownKey, knownKeysOf, refusalOfKey } from "../hosts/known-hosts.js";
import { revokedKeysOf } from "../hosts/revoked-keys.js";
import type { Options } from "../options.js";
import { credentialsOf } from "./credentials.js";
import { isAnswering } from "./liveness.js";

const MISSED_KEEPALIVES = 3;
// biome-ignore format: a list
const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  "ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "rsa-sha2-512", "rsa-sha2-256",
];

/** A connection that has logged in. */
export interface Login {
  readonly client: Client;
  /** Resolves with why it has ended. */
  readonly ended: Promise<string>;
  /** Drops it unless the server answers promptly. */
  confirm(): Promise<void>;
  /** Drops it, with the connections to its jump hosts. */
  end(): void;
}

/** A host has several keys and presents the first kind that is asked for, so the known kinds go first. */
function algorithmsFor(known: readonly KnownKey[]): ServerHostKeyAlgorithm[] {
  const isKnown = (algorithm: string): boolean =>
    known.some(({ marker, type }) => !marker && type === algorithm.replace(/^rsa-.*/, "ssh-rsa"));
  return HOST_KEY_ALGORITHMS.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)));
}

function failureOf(
  to: Destination,
  cause: Error & { level?: string },
  notes: readonly string[],
): AgentdError {
  const [message, hint] =
    cause.level === "client-authentication" || /authentication failures/.test(cause.message)
      ? [
          `"${to.name}" took no key for user ${to.user}: ${notes.join(", ")}`,
          "Add your public key to its authorized_keys. Load a key that has a passphrase with ssh-add.",
        ]
      : [
          `cannot reach "${to.name}" at ${to.hostname} port ${to.port}: ${cause.message || Object(cause).code}`,
          "Check its address, that it is up, and that sshd runs there.",
        ];
  return new AgentdError("backend_unavailable", message, { hint, cause });
}

function tunnel({ client }: Login, { hostname, port }: Destination): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    client.forwardOut("127.0.0.1", 0, hostname, port, (error, channel) =>
      error ? reject(error) : resolve(channel),
    );
  });
}

/** Connects, through any jump hosts, checks the host's key and logs in. `closing` gives up an attempt. */
export async function dial(to: Destination, options: Options, closing: AbortSignal): Promise<Login> {
  const { default: ssh2 } = await import("ssh2");
  const known = [...knownKeysOf(to), ...revokedKeysOf(to)];
  const { methods, notes } = credentialsOf(to, ssh2);
  closing.throwIfAborted();
  const jump = to.via && (await dial(to.via, options, closing));
  const client = new ssh2.Client();
  let socket: Duplex | undefined;
  let refusal: AgentdError | undefined;

  const failed = deferred<Error>();
  const ended = failed.promise.then(messageOf);
  const fail = (error: Error): void => {
    failed.resolve(error);
    socket?.destroy();
    jump?.end();
  };
  const end = (): void => fail(new Error("the connection was closed"));
  const orFail = <T>(step: Promise<T>): Promise<T> =>
    Promise.race([step, failed.promise.then((error) => Promise.reject(error))]);
  // After an agent's failure ssh2 goes on to the next method.
  client.on("error", (error) => (error.level === "agent" ? notes.push(error.message) : fail(error)));
  client.on("end", end).on("close", end);
  void jump?.ended.then((why) => fail(new Error(`jump host "${to.via?.name}": ${why}`)));

  const timer = setTimeout(
    () => fail(new Error(`no answer within ${options.connectTimeoutMs / 1000} s`)),
    options.connectTimeoutMs,
  );
  closing.addEventListener("abort", end);
  try {
    socket = jump
      ? await orFail(tunnel(jump, to))
      : connect({ host: to.hostname, port: to.port, noDelay: true });
    client.connect({
      sock: socket,
      username: to.user,
      authHandler: methods,
      algorithms: { serverHostKey: algorithmsFor(known) },
      hostVerifier: (key: Buffer) => {
        refusal = refusalOfKey(to, known, key);
        return !refusal;
      },
      readyTimeout: 0,
      keepaliveInterval: options.keepaliveMs,
      keepaliveCountMax: MISSED_KEEPALIVES,
    });
    await orFail(new Promise<void>((resolve) => client.once("ready", resolve)));
    const link = socket;
    const confirm = async (): Promise<void> => {
      if (await isAnswering(client, link, options.answerTimeoutMs)) return;
      fail(new Error(`no answer within ${options.answerTimeoutMs / 1000} s`));
    };
    return { client, ended, confirm: () => confirm().catch(fail), end };
  } catch (error) {
    end();
    throw refusal ?? (error instanceof Error ? failureOf(to, error, notes) : error);
  } finally {
    clearTimeout(timer);
    closing.removeEventListener("abort", end);
  }
}
