import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { AgentdError, messageOf } from "agentd/plugin";
import type { Options } from "./options.js";

/** A namespace of a cluster, and the way in. */
export interface Target {
  readonly server: string;
  readonly namespace: string;
  readonly config: KubeConfig;
}

const unavailable = (message: string, hint: string): AgentdError =>
  new AgentdError("backend_unavailable", message, { hint });

/** Finds credentials as kubectl does, but never falls back on an open server at localhost:8080. */
export class Credentials {
  /** Kept until a file changes, as it caches the tokens that login programs gave. */
  #loaded: { stamp: string; target: Target } | undefined;

  constructor(private readonly options: Options) {}

  async load(): Promise<Target> {
    const named = this.options.kubeconfig
      ? [this.options.kubeconfig]
      : process.env.KUBECONFIG?.split(delimiter).filter(Boolean);
    const wanted = named?.length ? named : [join(homedir(), ".kube", "config")];
    const files = wanted.filter((path) => existsSync(path));
    const isInCluster = !this.options.kubeconfig && Boolean(process.env.KUBERNETES_SERVICE_HOST);
    if (files.length === 0 && !isInCluster) {
      throw unavailable(
        `there is no kubeconfig at ${wanted.join(" or ")}`,
        "Set the plugin's kubeconfig option or KUBECONFIG, or run agentd in a pod with a service account.",
      );
    }
    const stamp = files.map((path) => `${path}@${statSync(path).mtimeMs}`).join();
    if (this.#loaded?.stamp !== stamp) this.#loaded = { stamp, target: this.#targetIn(await read(files)) };
    return this.#loaded.target;
  }

  #targetIn(config: KubeConfig): Target {
    if (this.options.context) config.setCurrentContext(this.options.context);
    const context = config.getContextObject(config.getCurrentContext());
    const cluster = config.getCurrentCluster();
    if (!context || !cluster) {
      const names = config.getContexts().map(({ name }) => name);
      throw unavailable(
        `the kubeconfig has no cluster for the context "${config.getCurrentContext() ?? ""}"`,
        `Set the plugin's context option. Known: ${names.join(", ") || "none"}.`,
      );
    }
    const namespace = this.options.namespace ?? (context.namespace?.trim() || "default");
    return { server: cluster.server.replace(/\/+$/, ""), namespace, config };
  }
}

/** With no files, the pod's service account. The first file to define a name wins, where the library's merge would throw. */
async function read(files: readonly string[]): Promise<KubeConfig> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const merged = new KubeConfig();
  if (files.length === 0) merged.loadFromCluster();
  // kubectl takes an empty file for one that defines nothing.
  for (const path of files.filter((path) => statSync(path).size > 0)) {
    const config = new KubeConfig();
    try {
      config.loadFromFile(path);
    } catch (cause) {
      // The rest of a YAML error quotes the file, which holds keys.
      const [fault] = messageOf(cause).split("\n");
      throw unavailable(`${path} is not a kubeconfig: ${fault}`, "Check it with `kubectl config view`.");
    }
    merged.clusters.push(...config.clusters);
    merged.users.push(...config.users);
    merged.contexts.push(...config.contexts);
    merged.currentContext ||= config.currentContext;
  }
  return merged;
}
