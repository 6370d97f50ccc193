/** Runs the real gh with a token for this one use. Its arguments are the broker's socket, and then gh's. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { GH_TOKENS } from "../protocol.js";
import { remotesOf } from "../remotes.js";
import { nameOf } from "../repository.js";
import { needOf } from "./gh-command.js";
import { HELPER } from "./layout.js";
import { complain, redeem } from "./redeem.js";

const [socketPath = "", ...args] = process.argv.slice(2);

/** Passes over every daemon's shims, under whatever name their folder is listed. */
function realGh(): string {
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !existsSync(join(folder, HELPER)))
    .map((folder) => join(folder, "gh"))
    .find((path) => existsSync(path) && statSync(path).isFile() && statSync(path).mode & 0o111);
  if (found) return found;
  throw new Error("gh is not installed, or not on this session's PATH");
}

async function variables(): Promise<NodeJS.ProcessEnv> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !GH_TOKENS.includes(name)));
  const need = needOf(args, env);
  if (need.kind === "nothing") return env;
  if (need.kind === "refusal") throw new Error(need.reason);
  const remotes = (await remotesOf(process.cwd(), env)).map(nameOf);
  const { host, token } = await redeem(socketPath, {
    program: "gh",
    host: need.host,
    repository: need.repository,
    remotes,
  });
  // gh sends GH_TOKEN to github.com, so another host's token must not be in it.
  const isCloud = /^github\.(com|localhost)$/.test(host);
  const isTenant = host.endsWith(".ghe.com");
  return {
    ...env,
    GH_HOST: host,
    ...((isCloud || isTenant) && { GH_TOKEN: token }),
    ...(!isCloud && { GH_ENTERPRISE_TOKEN: token }),
  };
}

try {
  const gh = spawn(realGh(), args, { stdio: "inherit", env: await variables() });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const)
    process.on(signal, () => gh.kill(signal));
  await once(gh, "exit");
  process.exitCode = gh.signalCode ? 128 + constants.signals[gh.signalCode] : (gh.exitCode ?? 1);
} catch (error) {
  complain(error);
  process.exitCode = 1;
}
