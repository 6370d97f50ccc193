import "reflect-metadata";
import fc from "fast-check";

// The tests may themselves be running in a session, or in tmux.
for (const name of Object.keys(process.env)) {
  if (/^(AGENTD_(?!TEST_)|TMUX|TERM_PROGRAM|NO_COLOR|XDG_)/.test(name)) delete process.env[name];
}

// Tests reach only their own servers, and this more than doubles the time that each Node.js takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;

// No test may reach an engine that it was not given.
process.env.DOCKER_HOST = "unix:///nonexistent/docker.sock";
// No test may find a real cluster, unless AGENTD_TEST_KUBERNETES names its kubeconfig.
for (const name of Object.keys(process.env)) if (name.startsWith("KUBERNETES_")) delete process.env[name];
process.env.KUBECONFIG = "/nonexistent/kubeconfig";

fc.configureGlobal({
  seed: Number(process.env.AGENTD_TEST_SEED ?? 7420),
  numRuns: Number(process.env.AGENTD_TEST_RUNS ?? 300),
});
