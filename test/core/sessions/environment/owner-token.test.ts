import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startPuppet, withPuppets } from "../../../support/agents/puppet.js";
import { startDaemon } from "../../../support/daemon.js";
import { scratch } from "../../../support/scratch.js";

/** A daemon whose own variables have its owner token, under the name given. */
async function daemonWithTokenIn(name: string, config: object) {
  const first = await startDaemon(config);
  await first.close();
  vi.stubEnv(name, first.token);
  vi.stubEnv("HARMLESS", "kept");
  onTestFinished(() => void vi.unstubAllEnvs());
  return startDaemon(config, first.stateDir);
}

const REPORT = 'echo "$HARMLESS,$COPY,$AGENTD_TOKEN."';

test("a session gets none of the daemon's variables that holds the owner token", async () => {
  const daemon = await daemonWithTokenIn("COPY", { plugins: { pty: {} } });
  const { id } = await daemon.sh(REPORT, { audience: "people" });
  expect(await daemon.sees(id, ".")).toBe("kept,,.");
});

test("a notification's command does not get AGENTD_TOKEN", async () => {
  const file = join(scratch(), "told");
  const notify = [{ on: ["idle"], command: ["sh", "-c", `${REPORT} >"$0.new"; mv "$0.new" "$0"`, file] }];
  await startPuppet(await daemonWithTokenIn("AGENTD_TOKEN", withPuppets({ notify })));
  await expect.poll(() => existsSync(file)).toBe(true);
  expect(readFileSync(file, "utf8")).toBe("kept,,.\n");
});
