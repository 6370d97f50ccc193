import { chromium } from "playwright-core";
import { required } from "../frame/missing.js";
import { noteVersion } from "../frame/report.js";
import type { Scope } from "../frame/scope.js";

/** Headless Chromium with no GPU, where the console draws with the DOM. Gives a way to open a page. */
export async function launchChromium(scope: Scope) {
  const browser = await chromium.launch({
    executablePath: required("chromium"),
    args: ["--disable-gpu", "--disable-webgl", "--disable-webgl2"],
    // Playwright's own handler would exit before the scope has closed.
    handleSIGINT: false,
  });
  scope.onClose(() => browser.close());
  noteVersion("Chromium", browser.version());

  return async (scope: Scope, url: string) => {
    const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
    scope.onClose(() => page.close());
    await page.goto(url);
    return page;
  };
}
