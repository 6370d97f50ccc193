/** What agentd knows about its own plugins. It is data here, so that the core names none of them. */

/** The plugins that a bare name in `use` means. */
export const BUILT_INS: readonly string[] = [
  "tmux",
  "pty",
  "docker",
  "ssh",
  "kubernetes",
  "iterm2",
  "in-process",
  "coding-agents",
  "git-broker",
  "worktree",
  "mcp",
  "web",
];

/** The plugins that load when the config lists none: those that need no settings. */
export const DEFAULT_PLUGINS: readonly string[] = [
  "tmux",
  "pty",
  ...(process.platform === "darwin" ? ["iterm2"] : []),
  "coding-agents",
  "git-broker",
  "worktree",
  "mcp",
  "web",
];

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
export const TOOL_SERVER = { command: "mcp", url: builtInUrl("mcp", "stdio") } as const;

export function builtInUrl(name: string, module = "index"): string {
  return new URL(`../plugins/${name}/${module}.js`, import.meta.url).href;
}
