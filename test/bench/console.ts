/** Times the console's Log and Replay tabs on a long history, in headless Chromium with no GPU. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as yieldToLoop } from "node:timers/promises";
import { createRuntime } from "agentd";
import { chromium } from "playwright-core";
import { scriptedBackend } from "../support/scripted-backend.js";

const ENTRIES = 100_000;
const LINES = 500_000;
const FRAMES = 300;

const stateDir = mkdtempSync(join(tmpdir(), "agentd-bench-"));
const hands = { write: async () => undefined, resize: () => undefined };
const { config, started } = scriptedBackend(
  { terminal_streaming: true, interactive: true },
  { process: hands },
);
const runtime = await createRuntime(
  { plugins: { ...config.plugins, web: {} }, server: { port: 0 } },
  { stateDir, env: {}, logTo: () => undefined },
);
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-webgl", "--disable-webgl2"],
});
try {
  const { id } = await runtime.client.sessions.create();
  const { sink } = started[0];
  for (let index = 0; index < ENTRIES; index++) {
    const text = `entry n${index}x: ${"the test of the session passed ".repeat(1 + (index % 8))}`;
    sink.log({ kind: ["message", "tool_call", "tool_result"][index % 3], text, data: { index } });
    if (index % 1000 === 0) await yieldToLoop();
  }
  for (let first = 0; first < LINES; first += 250) {
    const line = (_: unknown, index: number) =>
      `\r\n\x1b[32mok\x1b[m ${"compiled ".repeat(6)}line ${first + index}.`;
    sink.output(Buffer.from(Array.from({ length: 250 }, line).join("")));
    await yieldToLoop();
  }

  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  page.setDefaultTimeout(120_000);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 *
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  await page.goto((await runtime.client.tokens.signInLink()).url);
  await page.getByRole("navigation").waitFor();

  /** Runs `act` in the page, and then once a frame until it is done. */
  async function time(name: string, act: string, isDone: string) {
    const before = await busyMs();
    const frames = await page.evaluate<number[]>(`(async () => {
      const $ = (selector) => document.querySelector(selector);
      const shows = (text) => $("[role=tabpanel]")?.textContent.includes(text);
      const enter = (input, value) => { input.value = value; input.dispatchEvent(new Event("input")); };
      const frames = [];
      let last = performance.now();
      ${act};
      do {
        await new Promise(requestAnimationFrame);
        frames.push(-last + (last = performance.now()));
      } while (!(${isDone}) && frames.length < 10000);
      return frames;
    })()`);
    const [total, busy] = [frames.reduce((sum, ms) => sum + ms), (await busyMs()) - before];
    const long = frames.filter((ms) => ms > 50).length;
    console.log(
      `${name}: ${total.toFixed(0)} ms, ${busy.toFixed(0)} ms of the page's CPU; ${long} of ${frames.length} frames over 50 ms, the longest ${Math.max(...frames).toFixed(0)}`,
    );
  }
  const open = (tab: string) => `location.hash = "#/sessions/${id}/${tab}"`;
  const scroll = (pixels: number) => `($(".log-rows").scrollTop += ${pixels}, frames.length === ${FRAMES})`;
  const seek = (to: number) => `const was = $(".xterm-rows").textContent; enter($("[type=range]"), ${to})`;

  console.log(`load average ${loadavg()[0].toFixed(1)}`);
  await time("first rows", open("log"), `shows("n${ENTRIES - 1}x")`);
  await time("to the top", '$(".log-rows").scrollTop = 0', 'shows("n0x")');
  await time("scroll, 4 rows a frame", "", scroll(104));
  await time("scroll, the whole log", "", scroll((26 * ENTRIES) / FRAMES));
  await time(
    "search, one match",
    'enter($(".log input"), "n54321x")',
    'shows("n54321x") && shows("1 entry")',
  );
  await time(
    "search, all match",
    'enter($(".log input"), "session")',
    'shows("100,000 entries") && $("mark")',
  );
  await time("open the replay", open("replay"), 'shows("compiled")');
  await time("first seek to the end", seek(1), `shows("line ${LINES - 1}.")`);
  for (const to of [0.5, 0.1, 0.9])
    await time(`seek to ${to}`, seek(to), '$(".xterm-rows").textContent !== was && shows("compiled")');
  console.log(`load average ${loadavg()[0].toFixed(1)}`);
} finally {
  await browser.close();
  await runtime.close({ all: true });
  rmSync(stateDir, { recursive: true });
}
