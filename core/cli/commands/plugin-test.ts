import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { BUILT_INS } from "../../../config/built-ins.js";
import { importPlugin, mayBeBackend } from "../../../config/plugins.js";
import { CAPABILITY_NAMES } from "../../api/capabilities.js";
import { AgentdError } from "../../api/errors.js";
import { type Mistake, refusalOf } from "../../api/validation.js";
import { type ConformanceResult, type Observation, runConformance } from "../../conformance/index.js";
import { jsonValuesOf } from "../arguments.js";
import { count, paint, print, printable, printJson, type Style } from "../output.js";
import { withProgress } from "../progress.js";
import { printTable } from "../table.js";

const STYLES: Record<ConformanceResult["status"] | Observation, Style> = {
  passed: "green",
  kept: "green",
  failed: "red",
  broken: "red",
  skipped: "yellow",
  untested: "yellow",
};

interface TestOptions {
  option?: Record<string, string>;
  sessionOption?: Record<string, string>;
  json?: boolean;
}

function printResult({ status, name, reason }: ConformanceResult): void {
  print(`${paint(STYLES[status], status.padEnd(7))}  ${name}`);
  if (reason) print(`         ${printable(reason)}`);
}

export async function testPlugin(
  module: string,
  { option, sessionOption, json }: TestOptions,
): Promise<number> {
  const options = jsonValuesOf(option);
  const mistakes: Mistake[] = [];
  // A config would take `my-plugin.ts` for a package, and on a command line it is a file.
  const use = !BUILT_INS.includes(module) && existsSync(module) ? resolve(module) : module;
  const loaded = await importPlugin(module, { use, options }, process.cwd(), mistakes);
  if (mistakes.length > 0)
    throw refusalOf(
      mistakes.map((mistake) => ({ ...mistake, path: mistake.path.slice(2).filter((key) => key !== "use") })),
    );
  if (!loaded.plugin) throw new AgentdError("invalid_config", `${module} does not load: ${loaded.failure}`);

  const { plugin } = loaded;
  if (!mayBeBackend(loaded)) {
    throw new AgentdError("invalid_request", `${module} is not a backend`, {
      hint: "The conformance suite is for backends.",
    });
  }
  const report = await withProgress("running the checks", () =>
    runConformance(plugin, {
      options,
      sessionOptions: jsonValuesOf(sessionOption),
      onResult: json ? undefined : printResult,
    }),
  );
  if (json) printJson(report);
  else {
    print("");
    printTable(
      ["CAPABILITY", "DECLARED", "OBSERVED"],
      CAPABILITY_NAMES.map((name) => {
        const { declared, observed } = report.capabilities[name];
        return declared ? [name, "yes", [observed, STYLES[observed]]] : [name, ["no", "dim"], ["-", "dim"]];
      }),
    );
    const failed = report.results.filter(({ status }) => status === "failed").length;
    print(`\n${failed} of ${count(report.results.length, "check")} failed`);
  }
  return report.ok ? 0 : 1;
}
