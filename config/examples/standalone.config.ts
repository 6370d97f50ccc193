import { defineConfig } from "agentd/config";

// One backend and nothing else: agentd as a plain terminal service, which wraps any program in the API.
//   agentd serve --config standalone.config.ts
export default defineConfig({
  plugins: { pty: {} },
});
