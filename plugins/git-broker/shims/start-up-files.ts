/** A login shell resets PATH. These files put the shims first again, after the user's own files have run. */
import { join } from "node:path";
import { quoted } from "agentd/plugin";
import type { Variables } from "../variables/git-config.js";
import type { Layout } from "./layout.js";

/** How bash exports a function. `bash -lic` reads none of these files and shows no prompt, but it takes this. */
export const GH_FUNCTION = "BASH_FUNC_gh%%";

const ZSH_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"];

/**
 * It runs before each of bash's prompts, so it passes the last status on. With PATH in order the function
 * goes, as scripts expect `command -v gh` to give a file.
 */
function pathScript({ bin, gh }: Layout): string {
  return `__agentd_shims() {
  case "$PATH" in ${quoted(bin)}:*) ;; *) export PATH=${quoted(bin)}:"$PATH" ;; esac
  if typeset -f gh >/dev/null; then
    case $(typeset -f gh) in *${quoted(quoted(gh))}*) unset -f gh ;; esac
  fi
  return "$1"
}
__agentd_shims "$?"
`;
}

function bashEnv({ pathScript }: Layout): string {
  return `if [ -r "\${AGENTD_GIT_BASH_ENV-}" ]; then . "$AGENTD_GIT_BASH_ENV"; fi
. ${quoted(pathScript)} || :
`;
}

/** The user's file sees the user's ZDOTDIR, and may change it. macOS puts the history wherever ZDOTDIR points. */
function zshFile(name: string, { zsh, pathScript }: Layout): string {
  return `ZDOTDIR=\${AGENTD_GIT_ZDOTDIR:-$HOME}
if [[ \${HISTFILE-} == ${quoted(zsh)}/* ]]; then HISTFILE=$ZDOTDIR/\${HISTFILE:t}; fi
if [[ -r $ZDOTDIR/${name} ]]; then source "$ZDOTDIR/${name}"; fi
AGENTD_GIT_ZDOTDIR=\${ZDOTDIR:-$HOME}
export ZDOTDIR=${quoted(zsh)}
source ${quoted(pathScript)} || :
`;
}

/** fish reads this before the user's config, so it watches for later changes. */
function fishFile({ bin }: Layout): string {
  const folder = `'${bin.replace(/['\\]/g, "\\$&")}'`;
  return `function __agentd_shims --on-variable PATH
  if test "$PATH[1]" != ${folder}
    set -gx PATH ${folder} $PATH
  end
end
__agentd_shims
`;
}

export function startUpFiles(layout: Layout): (readonly [path: string, text: string])[] {
  return [
    [layout.pathScript, pathScript(layout)],
    [layout.bashEnv, bashEnv(layout)],
    [join(layout.data, "fish/vendor_conf.d/agentd-git.fish"), fishFile(layout)],
    ...ZSH_FILES.map((name) => [join(layout.zsh, name), zshFile(name, layout)] as const),
  ];
}

/** The variables that make each shell read those files. */
export function startUpVariables(layout: Layout, env: Variables): Variables {
  return {
    BASH_ENV: layout.bashEnv,
    PROMPT_COMMAND: [`. ${quoted(layout.pathScript)}`, env.PROMPT_COMMAND].filter(Boolean).join("\n"),
    ZDOTDIR: layout.zsh,
    XDG_DATA_DIRS: `${layout.data}:${env.XDG_DATA_DIRS || "/usr/local/share:/usr/share"}`,
    ...(!env[GH_FUNCTION] && { [GH_FUNCTION]: `() { ${quoted(layout.gh)} "$@"; }` }),
    // A file that was taken for the user's own would read itself without end.
    ...(env.BASH_ENV && env.BASH_ENV !== layout.bashEnv && { AGENTD_GIT_BASH_ENV: env.BASH_ENV }),
    ...(env.ZDOTDIR && env.ZDOTDIR !== layout.zsh && { AGENTD_GIT_ZDOTDIR: env.ZDOTDIR }),
  };
}
