import { z } from "agentd/plugin";

export const optionsSchema = z.strictObject({});
