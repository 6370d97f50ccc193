/** What agentd knows about its own plugins. It is data here, so that the core names none of them. */

import { PLATFORM } from "../core/plugin/local/platform.js";

/** One of agentd's own plugins. Its folder may also have a `detect.ts`: see `config/detect.ts`. */
export interface BuiltIn {
  /** What it is for, as `agentd init` says it. */
  readonly about: string;
  /** It needs no settings, and loads when the config lists no plugins. */
  readonly isDefault?: boolean;
  /** The programs that it can use, which `agentd init` looks for on the PATH. */
  readonly programs?: readonly string[];
}

// biome-ignore format: a table
export const BUILT_IN_PLUGINS: Readonly<Record<string, BuiltIn>> = {
  tmux: { about: "Sessions in a tmux server of agentd's own", isDefault: true, programs: ["tmux"] },
  pty: { about: "Sessions in plain ptys", isDefault: true },
  docker: { about: "Sessions in containers" },
  ssh: { about: "Sessions on the hosts in your ssh config" },
  kubernetes: { about: "Sessions in pods" },
  iterm2: { about: "Sessions in iTerm2 panes", isDefault: PLATFORM.name === "macOS", programs: ["it2"] },
  "in-process": { about: "Agents that are functions in the daemon" },
  "coding-agents": { about: "Coding agents, for `agentd run --agent`", isDefault: true, programs: ["claude", "codex", "gemini"] },
  "git-broker": { about: "Git access for sessions without your token", isDefault: true, programs: ["git", "gh"] },
  worktree: { about: "A folder for each branch, for `agentd run --worktree`", isDefault: true, programs: ["git"] },
  mcp: { about: "Terminals as tools for an MCP client", isDefault: true },
  web: { about: "The console, for `agentd open`", isDefault: true },
};

/** The plugins that a bare name in `use` means. */
export const BUILT_INS: readonly string[] = Object.keys(BUILT_IN_PLUGINS);

/** The plugins that load when the config lists none. */
export const DEFAULT_PLUGINS: readonly string[] = BUILT_INS.filter(
  (name) => BUILT_IN_PLUGINS[name]?.isDefault,
);

/** With no backend chosen, the first of these that is configured and can run. */
export const PREFERRED_BACKENDS: readonly string[] = ["tmux", "pty"];

/** What `auto` tries, in order, for a caller with these variables. */
export function autoBackends(env: Readonly<Record<string, string | undefined>>): string[] {
  return [...(env.TMUX ? ["tmux"] : []), ...(env.TERM_PROGRAM === "iTerm.app" ? ["iterm2"] : []), "pty"];
}

/** Variables that describe the terminal that a caller or the daemon runs in, and would mislead a session. */
export const OUTER_TERMINAL_VARIABLES =
  /^(TERM|TERMCAP|COLORTERM|COLORFGBG|COLUMNS|LINES|STY|WINDOW|WINDOWID|TMUX|TMUX_PANE|GPG_TTY|SSH_TTY|VTE_VERSION|WT_SESSION|ZELLIJ|(TERM|LC_TERMINAL|ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|ZELLIJ)_.*|LC_TERMINAL)$/;

/** The command that serves a plugin's tools on standard input and output, and the module that does it. */
export const TOOL_SERVER = {
  command: "mcp",
  url: builtInUrl("mcp", "stdio"),
  examples: [
    "claude mcp add --scope user agentd -- agentd mcp",
    "codex mcp add agentd -- agentd mcp",
    "gemini mcp add --scope user agentd agentd mcp",
  ],
} as const;

/** Where one of a built-in plugin's modules is. */
export function builtInUrl(name: string, module = "index"): string {
  return new URL(`../plugins/${name}/${module}.js`, import.meta.url).href;
}
