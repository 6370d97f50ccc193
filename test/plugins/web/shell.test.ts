import { describe, expect, test } from "vitest";
import { KEYS, look, PHONE, sharedBrowser, shows } from "../../support/browser.js";
import { sharedDaemon } from "../../support/daemon.js";
import { has } from "../../support/programs.js";

describe.skipIf(!has("chromium"))("the console", () => {
  const daemon = sharedDaemon({ plugins: { pty: {}, web: {} } });
  const browser = sharedBrowser();

  test("reaches a session by keyboard alone, and keeps its name as text", async () => {
    const name = '<img src=x onerror="alert(1)">';
    await daemon.sh("cat", { name });
    const page = await browser.open(daemon);
    await page.getByRole("navigation").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Tab");
    expect(await page.locator("main :focus").count()).toBe(1);
    await page.keyboard.press(KEYS.goTo);
    await page.getByRole("combobox", { name: "Session or page" }).fill("onerr");
    await look(page, "switcher");
    // The terminal's code is first asked for during an outage.
    await page.context().setOffline(true);
    await page.keyboard.press("Enter");
    await page.getByRole("alert").first().waitFor();
    await page.context().setOffline(false);
    await page.locator(".xterm").waitFor();
    await shows(page.getByRole("heading", { level: 1 }), name);
    await page.getByRole("tab", { name: "Conversation" }).press("ArrowRight");
    await shows(page.getByRole("tab", { selected: true }), "Log");
  });

  test("is served so that the browser refuses to make HTML of text", async () => {
    const page = await (await browser.blank()).context().newPage();
    await page.goto(daemon.url);
    await expect(page.evaluate('document.body.innerHTML = "<b>text</b>"')).rejects.toThrow("TrustedHTML");
  });

  test("says so when it is not signed in, and when its sign-in is revoked", async () => {
    const page = await browser.blank(PHONE);
    await page.goto(daemon.url);
    await shows(page.getByRole("main"), "not signed in");
    await look(page, "signed-out");
    await page.goto((await daemon.client.tokens.signInLink({ name: "lost phone" })).url);
    await page.getByRole("navigation").waitFor();
    await daemon.client.tokens.revoke("lost phone");
    await shows(page.getByRole("main"), "not signed in");
    expect(await page.getByRole("navigation").count()).toBe(0);
  });
});
