import type { AgentRunner } from "agentd/plugin";
import { type Dialect, PLAIN_DIALECT } from "./dialect.js";
import { AcpDriver } from "./driver.js";

/** Structured mode for a program that speaks the Agent Client Protocol. */
export function acpRunner(dialect: Dialect = PLAIN_DIALECT): AgentRunner {
  return { asksPermission: true, drive: (context) => new AcpDriver(context, dialect) };
}
