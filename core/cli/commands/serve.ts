import { isAgentdError, messageOf } from "../../api/errors.js";
import { type Runtime, startRuntime } from "../../runtime/runtime.js";
import type { Invocation } from "../../store/daemon-record.js";
import { digestOf, keepDigest } from "../config-digest.js";
import { stateDir } from "../connect.js";
import { configFileOf, loadConfig } from "../load-config.js";
import { print, warn } from "../output.js";
import type { StartReport } from "../start-daemon.js";
import { describeStop } from "./stop.js";

/** EX_TEMPFAIL: a service manager that restarts on failure then starts the daemon again. */
const RESTART_STATUS = 75;

/** Tells the command that started this daemon, if one did and is still there. */
function report(message: StartReport): Promise<unknown> {
  return new Promise((sent) => (process.connected ? process.send?.(message, sent) : sent(undefined)));
}

async function start(options: Omit<Invocation, "cwd">): Promise<Runtime> {
  const token = process.env.AGENTD_TOKEN?.trim();
  // No plugin's child may inherit it.
  delete process.env.AGENTD_TOKEN;
  const named = options.config ?? process.env.AGENTD_CONFIG;
  const given = { ...options, cwd: process.cwd() };
  const file = configFileOf(given);
  // Before the file is read, so that an edit during the start counts as a change.
  const digest = file && (await digestOf(file));
  const invocation = { ...given, config: named ? file : undefined };
  const runtime = await startRuntime(await loadConfig(given), { stateDir, token, invocation });
  try {
    if (digest) keepDigest(digest);
  } catch (err) {
    runtime.log.warn({ err }, "a change of the config file will go unnoticed");
  }
  return runtime;
}

export async function serve(options: Omit<Invocation, "cwd">): Promise<number> {
  // The daemon outlives its terminal's reader, and a plugin's stray error.
  process.stdout.removeAllListeners("error");
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  let runtime: Runtime | undefined;
  process.on("uncaughtException", (err) =>
    runtime ? runtime.log.error({ err }, "an error was not handled") : console.error(err),
  );

  try {
    runtime = await start(options);
  } catch (error) {
    await report({
      error: isAgentdError(error) ? error.toJSON() : { code: "cannot_start", message: messageOf(error) },
    });
    throw error;
  }
  const { close, closed, url } = runtime;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // Once only: a second signal of the kind ends the daemon without waiting.
    process.once(signal, () => void close());
  }

  const { notices, backend, config_file } = runtime.info();
  for (const notice of notices) warn(notice);
  print(
    `agentd: listening on ${url} (backend ${backend}, ${config_file ? `config ${config_file}` : "no config file"})`,
  );
  await report({ notices });

  const result = await closed;
  print(`agentd: ${describeStop(result)}`);
  return result.restart ? RESTART_STATUS : 0;
}
