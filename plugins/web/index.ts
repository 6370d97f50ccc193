import { definePlugin } from "agentd/plugin";
import { routesOf } from "./routes.js";

export default definePlugin({
  name: "web",
  apiVersion: 1,
  // The files hold nothing but the console itself, which signs in to the public API.
  setup: () => ({ routes: routesOf(), home: "/", access: { "*": "public" } }),
});
