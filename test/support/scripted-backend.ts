import type { Backend, Capabilities, Launch, Plugin, Process, Sink } from "agentd/plugin";

/** A backend whose processes a test plays by hand, for what no real one does on demand. */
export function scriptedBackend(
  capabilities: Partial<Capabilities>,
  { process = {}, backend = {} }: { process?: Partial<Process>; backend?: Partial<Backend> } = {},
) {
  const started: { launch: Launch; sink: Sink }[] = [];
  const processFor = (sink: Sink): Process => {
    let isStopped = false;
    async function stop() {
      if (!isStopped) sink.exited({ code: null, signal: "SIGTERM" });
      isStopped = true;
    }
    return { stop, ...process };
  };
  const plugin: Plugin = {
    name: "scripted",
    apiVersion: 1,
    capabilities,
    setup: () => ({
      backend: {
        async start(launch, sink) {
          started.push({ launch, sink });
          return processFor(sink);
        },
        ...backend,
      },
    }),
  };
  return { plugin, started, processFor, config: { plugins: { scripted: { use: plugin } } } };
}
