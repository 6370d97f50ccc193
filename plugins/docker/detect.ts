import { existsSync } from "node:fs";
import { findAddress, isLocal } from "./address.js";

/** For `agentd init`: the engine that the plugin would use, unless its socket is missing. */
export function detect(env: NodeJS.ProcessEnv): { found: string } | undefined {
  const address = findAddress(undefined, env);
  return isLocal(address) && !existsSync(address.replace("unix://", "")) ? undefined : { found: address };
}
