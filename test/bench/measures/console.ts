import type { Page } from "playwright-core";
import { launchChromium } from "../contenders/chromium.js";
import { interleave, type Measure, pick } from "../frame/measure.js";
import { figure } from "../frame/report.js";
import { startWithHistory } from "../workloads/long-history.js";

const ROW_PIXELS = 26;
const MOST_FRAMES = 10_000;

/** Runs `act` in the page, and then `isDone` once a frame. Gives each frame's milliseconds. */
function framesOf(page: Page, act: string, isDone: string) {
  return page.evaluate<number[]>(`(async () => {
    const $ = (selector) => document.querySelector(selector);
    const shows = (text) => $("[role=tabpanel]")?.textContent.includes(text);
    const enter = (input, value) => { input.value = value; input.dispatchEvent(new Event("input")); };
    const frames = [];
    let last = performance.now();
    ${act};
    do {
      await new Promise(requestAnimationFrame);
      if (frames.push(-last + (last = performance.now())) > ${MOST_FRAMES}) throw new Error("it never showed");
    } while (!(${isDone}));
    return frames;
  })()`);
}

/** The console's Log and Replay tabs on a long history. */
export default (async (run) => {
  const [entries, lines, frames] = run.quick ? [20_000, 100_000, 60] : [100_000, 500_000, 300];
  const openPage = await launchChromium(run.scope);
  const { client, id } = await startWithHistory(run.scope, entries, lines);
  const log = `console, log of ${figure(entries)} entries`;
  const replay = `console, replay of ${figure(lines)} lines`;

  const results = await interleave(run, {
    async agentd(scope) {
      const page = await openPage(scope, (await client.tokens.signInLink()).url);
      await page.getByRole("navigation").waitFor();
      const time = async (act: string, isDone: string) =>
        (await framesOf(page, act, isDone)).reduce((sum, ms) => sum + ms);
      const open = (tab: string, text: string) =>
        time(`location.hash = "#/sessions/${id}/${tab}"`, `shows("${text}")`);
      const search = (text: string, isDone: string) => time(`enter($(".log input"), "${text}")`, isDone);
      const seek = (share: number, text: string) =>
        time(
          `const was = $(".xterm-rows").textContent; enter($("[type=range]"), ${share})`,
          `$(".xterm-rows").textContent !== was && shows("${text}")`,
        );
      const scroll = async (rows: number) => {
        const step = `($(".log-rows").scrollTop += ${rows * ROW_PIXELS}, frames.length === ${frames})`;
        return Math.max(...(await framesOf(page, "", step)));
      };
      return {
        [`${log}: first rows`]: await open("log", `n${entries - 1}x`),
        [`${log}: to the top`]: await time('$(".log-rows").scrollTop = 0', 'shows("n0x")'),
        [`${log}: longest frame, scrolling 4 rows a frame`]: await scroll(4),
        [`${log}: longest frame, scrolling it all in ${frames}`]: await scroll(entries / frames),
        [`${log}: a search with one match`]: await search("n12345x", 'shows("n12345x") && shows("1 entry")'),
        [`${log}: a search that matches all`]: await search(
          "session",
          `shows("${figure(entries)} entries") && $("mark")`,
        ),
        [`${replay}: opening`]: await open("replay", "compiled"),
        [`${replay}: the first seek to the end`]: await seek(1, `line ${lines - 1}.`),
        [`${replay}: a seek back`]: await seek(0.5, "compiled"),
      };
    },
  });
  return Object.keys(results.agentd[0]).map((name) => ({
    name,
    unit: "ms",
    samples: pick(results, name),
    targets: [],
  }));
}) satisfies Measure;
