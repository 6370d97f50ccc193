import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { InputWindow } from "../../../plugins/pty/input-window.js";
import { UNREPORTED_INPUT } from "../../../plugins/pty/protocol.js";
import { startDaemon } from "../../support/daemon.js";
import { join } from "../../support/viewer.js";

const stateOf = (sent: Promise<void>) => Promise.race([sent.then(() => "free"), nextTurn("held")]);

test("keystrokes go on without a report, and a paste waits until the program has taken it", async () => {
  const window = new InputWindow();
  expect(await stateOf(window.sent(1))).toBe("free");
  const paste = window.sent(UNREPORTED_INPUT + 1);
  window.taken(1);
  expect(await stateOf(paste)).toBe("held");
  window.taken(1);
  expect(await stateOf(paste)).toBe("free");
});

test("a program gets every one of several windows' worth of single keys", async () => {
  const daemon = await startDaemon({ backend: "pty" });
  const count = 3 * UNREPORTED_INPUT + 7;
  const { id } = await daemon.sh(`stty raw -echo; echo ready; head -c ${count} | wc -c`);
  await daemon.sessions.wait(id, { text: "ready" });
  const viewer = await join(daemon, id);
  for (let key = 0; key < count; key++) viewer.type("k");
  expect((await daemon.sessions.wait(id, { text: String(count) })).matched).toBe(true);
});
