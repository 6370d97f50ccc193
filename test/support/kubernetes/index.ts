import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { Socket } from "node:net";
import { join } from "node:path";
import { test } from "vitest";
import { makeFolder, removeFolder } from "../scratch.js";
import { ROLE } from "./admission.js";
import { ApiServer, TOKEN } from "./api-server.js";
import { Node } from "./node.js";
import { Store } from "./store.js";

/** The plugin's options for a real cluster, if AGENTD_TEST_KUBERNETES names a kubeconfig. */
export const REAL_CLUSTER = process.env.AGENTD_TEST_KUBERNETES
  ? { kubeconfig: process.env.AGENTD_TEST_KUBERNETES }
  : undefined;

const isLinux = process.platform === "linux";

/** The stand-in's containers are this machine's processes, and the scripts that run in them need Linux's /proc. */
export const standInTest = test.runIf(isLinux);

/** A test on the real cluster, if there is one, or else on the stand-in. */
export const clusterTest = test.runIf(isLinux || REAL_CLUSTER);

function makeCertificate(folder: string) {
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key.pem -out ca.pem";
  const subject = "-subj /CN=stand-in -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} ${subject}`.split(" "), { cwd: folder, stdio: "ignore" });
  return { key: readFileSync(join(folder, "key.pem")), cert: readFileSync(join(folder, "ca.pem")) };
}

/**
 * A stand-in for a cluster, on loopback. `options` are the plugin's. `stop` and `start` take its API server
 * away and bring it back on the same port, while its pods run on. `close` ends those too.
 */
export async function startKubernetes({ tls = false } = {}) {
  const folder = makeFolder();
  const store = new Store();
  const node = new Node(store, folder);
  const api = new ApiServer(store, node);
  const connections = new Set<Socket>();
  const server = (tls ? createTlsServer(makeCertificate(folder)) : createServer())
    .on("request", (request, response) => void api.respond(request, response))
    .on("upgrade", (request, socket, head) => api.upgrade(request, socket, head))
    .on("connection", (socket) => {
      connections.add(socket);
      socket.on("error", () => socket.destroy()).on("close", () => connections.delete(socket));
    });

  let port = 0;
  async function start() {
    await once(server.listen(port, "127.0.0.1"), "listening");
    port = server.address().port;
  }
  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of connections) socket.destroy();
    await closed;
  }
  async function close() {
    await stop();
    await Promise.all([...store.objects.pods.values()].map((pod) => node.delete(pod, 0)));
    removeFolder(folder);
  }

  await start();
  const trust = tls
    ? { "certificate-authority": join(folder, "ca.pem") }
    : { "insecure-skip-tls-verify": true };
  const config = {
    "current-context": "test",
    clusters: [{ name: "test", cluster: { server: `http${tls ? "s" : ""}://127.0.0.1:${port}`, ...trust } }],
    users: [{ name: "test", user: { token: TOKEN } }],
    contexts: [
      { name: "test", context: { cluster: "test", user: "test", namespace: ROLE.metadata.namespace } },
    ],
  };
  const kubeconfig = join(folder, "kubeconfig");
  writeFileSync(kubeconfig, JSON.stringify(config));
  return { options: { kubeconfig }, start, stop, close, store, node, api };
}
