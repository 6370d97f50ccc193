/** One mistake for each entry point. None would be found if its types had decayed to `any`. */

import { createRuntime } from "agentd";
import { createClient } from "agentd/client";
import { defineConfig } from "agentd/config";
import { runConformance } from "agentd/conformance";
import type { InProcessAgent } from "agentd/in-process";
import { z } from "agentd/plugin";

// @ts-expect-error
await createRuntime({ backend: 1 });
// @ts-expect-error
await createClient({ url: "", token: "" }).sessions.create({ cols: "wide" });
// @ts-expect-error
defineConfig({ server: { port: true } });
// @ts-expect-error
await runConformance();
// @ts-expect-error
export const agent: InProcessAgent = (session) => session.log(1);
// @ts-expect-error
z.string().parse("").toFixed();
