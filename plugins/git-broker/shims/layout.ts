import { join } from "node:path";

export const HELPER = "git-credential-agentd";

/** Where the shims and start-up files are. Running sessions hold these paths, so no release may move them. */
export function layoutOf(stateDir: string) {
  const bin = join(stateDir, "bin");
  return {
    bin,
    helper: join(bin, HELPER),
    gh: join(bin, "gh"),
    ghConfig: join(stateDir, "gh"),
    pathScript: join(stateDir, "shell/path.sh"),
    bashEnv: join(stateDir, "shell/bash-env.sh"),
    zsh: join(stateDir, "shell/zsh"),
    data: join(stateDir, "shell/data"),
  };
}

export type Layout = ReturnType<typeof layoutOf>;
