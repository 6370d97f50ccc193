import { defineConfig } from "agentd/config";

// `agentd serve` reads this file when it is run in this folder. Every key is in docs/configuration.md.
export default defineConfig({
  // The default for new sessions. Left out, it is tmux, or pty where tmux is missing.
  // backend: "tmux",

  server: { host: "127.0.0.1", port: 7420 },

  // Only these are imported. The key names the instance; `use` defaults to the key.
  plugins: {
    tmux: {},
    pty: {},
    "coding-agents": {},
    "git-broker": {},
    worktree: {},
    mcp: {},
    web: {},
    // iterm2: {},
    // docker: { options: { image: "node:22" } },
    // ssh: { options: { hosts: { build: { hostname: "build.example.com" } } } },
    // audit: { use: "./audit-plugin.ts", options: {} },
  },
});
