import axe from "axe-core";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";
import { CHROMIUM } from "../support/needs.js";
import { cleanUp } from "../support/program.js";

let launched: Promise<Browser> | undefined;

/** A fresh browser profile at a phone's width. `complaints` collects policy violations, script errors and dialogs. */
export async function phone(options: BrowserContextOptions = {}) {
  if (!launched) {
    launched = chromium.launch({ executablePath: CHROMIUM });
    cleanUp(async () => (await launched)?.close());
  }
  const context = await (await launched).newContext({ viewport: { width: 375, height: 720 }, ...options });
  const page = await context.newPage();
  const complaints: string[] = [];
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => (complaints.push(dialog.message()), dialog.dismiss()));
  return { page, complaints };
}

export async function signIn(page: Page, url: string, key: string) {
  await page.goto(url);
  await page.getByLabel("Your key").fill(key);
  await press(page, "Sign in");
}

/** Presses a button that sends a form, and waits for the next page. */
export async function press(page: Page, name: string) {
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name, exact: true }).click()]);
}

export const shows = (page: Page, text: string) => page.getByText(text).first().waitFor();

/** What axe finds, of any weight, and whether the page is wider than the screen. */
export async function flaws(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(`${axe.source}; 0`);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  const wide = await page.evaluate("document.documentElement.scrollWidth > innerWidth");
  return (wide ? [...found, "it scrolls sideways"] : found).map((flaw) => `${page.url()} ${flaw}`);
}
