// Opens an HTML report in Chromium from a file, as its reader does.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { project } from "../helpers/project.js";

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** The test fails if the page makes a request, opens a dialog, throws, or breaks its own security policy. */
export async function open(html, options = {}) {
  const url = pathToFileURL(path.join(project({ "access.html": html }).cwd, "access.html")).href;
  const context = await browser.newContext({ offline: true, ...options });
  const page = await context.newPage();
  const events = [];
  context.on("request", (request) => events.push(`request ${request.url()}`));
  page.on("console", (message) => events.push(`console ${message.text()}`));
  page.on("pageerror", (error) => events.push(`error ${error.message}`));
  page.on("dialog", (dialog) => {
    events.push(`dialog ${dialog.message()}`);
    return dialog.dismiss();
  });
  onTestFinished(async () => {
    await context.close();
    expect(events).toEqual([`request ${url}`]);
  });
  await page.goto(url);
  return page;
}

/** The text of each element that is on show. */
export function shown(page, selector) {
  return page.$$eval(selector, (all) => all.filter((each) => each.checkVisibility()).map((each) => each.textContent));
}

export const holdersShown = (page) => shown(page, ".holder > summary b");
