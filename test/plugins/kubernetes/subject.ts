import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { Run } from "../../../core/conformance/run.js";
import plugin from "../../../dist/plugins/kubernetes/index.js";
import { startKubernetes } from "../../support/kubernetes/index.js";
import { scratch } from "../../support/scratch.js";

/** Prints `ready`, and echoes lines until it is told to exit. */
export const ECHO =
  'echo ready; while read -r line; do [ "$line" != exit ] || exit 7; echo "got $line"; done';

/** A stand-in cluster for one test. */
export async function ownCluster(settings?: { tls: boolean }) {
  const cluster = await startKubernetes(settings);
  onTestFinished(cluster.close);
  return cluster;
}

/** Records what a backend reports of one process. `story` has all but its output and its exit. */
export function record() {
  const run = Object.assign(new Run(30_000), { story: [] });
  run.sink.progress = (text) => run.story.push(text);
  run.sink.disconnected = (reason) => run.story.push(`disconnected: ${reason}`);
  run.sink.connected = () => run.story.push("connected");
  return run;
}

/** The plugin's backend, with no daemon around it. */
export function openBackend(options: object, stateDir = scratch()) {
  const cleanups = [];
  const close = () => {
    for (const cleanup of cleanups) cleanup();
  };
  onTestFinished(close);
  const { backend } = plugin.setup({
    options: plugin.options.parse(options),
    stateDir,
    configDir: stateDir,
    log: { debug() {}, warn() {} },
    onClose: (cleanup) => cleanups.push(cleanup),
  });

  async function start(script: string, changes = {}, run = record()) {
    const id = randomBytes(5).toString("hex");
    const launch = { id, command: ["sh", "-c", script], cols: 80, rows: 24, limits: {}, options: {} };
    const env = { AGENTD_SESSION: id, ...changes.env };
    run.process = await backend.start(
      { ...launch, abort: new AbortController().signal, ...changes, env },
      run.sink,
    );
    return Object.assign(run, { id, pod: `agentd-${id}` });
  }

  async function recover(handle) {
    const run = record();
    run.process = await backend.recover(handle, run.sink, 0);
    return run;
  }

  return { backend, start, recover, close, stateDir };
}
