// Starts the machine's Chromium, offline, for the manual's pictures and the tests of the HTML page.
import { existsSync } from "node:fs";
import path from "node:path";
import { chromium, type Browser } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** Without these, Chromium calls Google's hosts when it starts. */
const OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file));
  if (!found)
    throw new Error("Chromium is not on the PATH. Install it, or set CHROMIUM to the path of Chromium or Chrome.");
  return found;
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", ...OFFLINE] });
}

/** Saves a picture of the top of a page. */
export async function savePicture(html: string, file: string, width: number, height: number): Promise<void> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width, height }, offline: true });
    await page.setContent(html);
    await page.screenshot({ path: file });
  } finally {
    await browser.close();
  }
}
