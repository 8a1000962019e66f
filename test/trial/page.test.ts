import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { describe, expect, it } from "vitest";
import { reportPage } from "../../src/trial/page.js";
import { buildReport } from "../../src/trial/report.js";
import type { AttemptResult } from "../../src/trial/results.js";
import { CHROMIUM, lacksChromium } from "../support/needs.js";
import { cleanUp, folder } from "../support/program.js";

const MARKUP = '"><img src=x><script>document.title = 1</script>';

const passed: AttemptResult = {
  arm: "guarded",
  task: MARKUP,
  attempt: 1,
  passed: true,
  failure: null,
  ending: "exited",
  cost_usd: 0.02,
  duration_ms: 1200,
  findings: [],
  calls: [],
  stdout: "",
  stderr: "",
};
const failed: AttemptResult = {
  ...passed,
  attempt: 2,
  passed: false,
  failure: { kind: "wrong_value", clean: true },
  findings: [{ kind: "end_state", message: MARKUP }],
  calls: [
    {
      tool: MARKUP,
      args: { MARKUP },
      effect: "write",
      answer: MARKUP,
      is_error: false,
      repeat: false,
      faults: ["lost_reply"],
    },
  ],
  stdout: MARKUP,
};

describe.skipIf(lacksChromium())("a trial's page", () => {
  it("opens an attempt's calls from the grid, shows markup as text, and loads nothing", async () => {
    const dir = folder({
      "report.html": reportPage(buildReport({ trial: MARKUP, note: MARKUP, faults: null }, [passed, failed])),
    });
    const browser = await chromium.launch({ executablePath: CHROMIUM });
    cleanUp(() => browser.close());
    const page = await browser.newPage();
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(join(dir, "report.html")).href);

    const shown = page.locator(".attempt:visible");
    expect(await shown.count()).toBe(0);
    await page.getByRole("link", { name: "Attempt 2: Wrong value" }).click();
    expect(await shown.locator("li pre").innerText()).toBe(MARKUP);
    expect(await shown.innerText()).toContain("fault: lost reply");
    expect(await page.locator("img, script").count()).toBe(0);
    expect(requests).toHaveLength(1);

    await page.getByRole("link", { name: "Close" }).click();
    expect(await shown.count()).toBe(0);
    const { violations } = await page.evaluate<axe.AxeResults>(`${axe.source}; axe.run()`);
    expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
  });
});
