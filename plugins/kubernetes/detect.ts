import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { z } from "agentd/plugin";
import { load } from "js-yaml";

const kubeconfigSchema = z.object({ "current-context": z.string().min(1) });

function contextIn(file: string): string | undefined {
  try {
    return kubeconfigSchema.safeParse(load(readFileSync(file, "utf8"))).data?.["current-context"];
  } catch (cause) {
    // A YAML error quotes the file, which holds keys.
    throw new Error(`${file} cannot be read as a kubeconfig`, { cause });
  }
}

/** For `agentd init`: the current context. It is written down, so that switching kubectl's does not move agentd. */
export function detect(env: NodeJS.ProcessEnv): { found: string; options: { context: string } } | undefined {
  const files = (env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter).filter(existsSync);
  for (const file of files) {
    const context = contextIn(file);
    if (context) return { found: `the context ${context} in ${file}`, options: { context } };
  }
  if (files.length > 0) throw new Error("the kubeconfig has no current context");
  return undefined;
}
