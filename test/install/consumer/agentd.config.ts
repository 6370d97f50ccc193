import { defineConfig } from "agentd/config";

export default defineConfig({
  plugins: { pty: {}, greeter: { use: "./greeter.ts", options: { greeting: "hello" } } },
});
