import { AgentdError } from "../api/errors.js";
import type { CreateSession } from "../client/index.js";

const SET_BY_NPX = /^(npm_.*|INIT_CWD|NODE|COLOR)$/;
const PATH_FROM_NPX = /^(?:[^:]*\/node_modules\/\.bin:)*[^:]*\/node-gyp-bin:/;

/** This command's folder and variables, for a session. What `npx` added on the way is not the user's. */
export function caller(): CreateSession["caller"] {
  const isUnderNpx = process.env.npm_command === "exec";
  const env: Record<string, string> = {};
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (name === "AGENTD_TOKEN" || !/^[^=]+$/.test(name) || (isUnderNpx && SET_BY_NPX.test(name))) continue;
    env[name] = isUnderNpx && name === "PATH" ? value.replace(PATH_FROM_NPX, "") : value;
  }
  try {
    return { cwd: process.cwd(), env };
  } catch (cause) {
    throw new AgentdError("folder_not_found", "the current folder no longer exists", {
      hint: "Change to one that does.",
      cause,
    });
  }
}
