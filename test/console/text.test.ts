import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { html } from "../../src/console/html.js";
import { fields, isTruncated, value } from "../../src/console/parts/values.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacksChromium } from "../support/needs.js";
import { KEYS, serve } from "../support/program.js";
import { phone, press, shows, signIn } from "./browser.js";

const MARKUP = "'></title><img src=x class=planted><script>alert(1)</script>";

describe("text in a page", () => {
  it("cannot leave an attribute, hide, or turn other text around", () => {
    expect(html`<a title="${'"><b>'}">${["a\u202Eb", false, 0]}</a>`.markup).toBe(
      '<a title="&quot;&gt;&lt;b&gt;">a\\u202eb0</a>',
    );
  });

  it("does not pass for a value of another type, or for another field", () => {
    const shown = ["240", "null", "", " padded", "plain", 240].map((each) => value(each).markup.replace(/<.*?>/g, ""));
    expect(shown.map((text) => text.replaceAll("&quot;", '"'))).toEqual([
      '"240"',
      '"null"',
      '""',
      '" padded"',
      "plain",
      "240",
    ]);
    expect(fields({ "to.bank": 1, to: { bank: 2 } }).markup).toMatch(/<dt>&quot;to\..*<dt>to\./s);
  });

  it("keeps its empty lines", () => {
    expect(value("a\n\nb").markup).toContain("a<br /><br />b");
  });

  it("says when it is cut", () => {
    const many = Object.fromEntries(Array.from({ length: 130 }, (_, index) => [`field${index}`, index]));
    expect(fields({ many }).markup).toContain("30 more fields not shown");
    expect([{ many }, { a: "x".repeat(4001) }, { a: "x".repeat(4000) }].map(isTruncated)).toEqual([true, true, false]);
  });

  it.skipIf(lacksChromium())("stays text, from arguments, results, records and tool descriptions", async () => {
    const args = [join(import.meta.dirname, "markup-server.mjs"), MARKUP];
    const set = {
      effect: "irreversible",
      summary: "Write ${args.text}",
      settle: "0s",
      secret_args: ["password"],
      verify: [{ read: "note()", expect: { text: "${args.text}" } }],
    };
    const proxy = await serve(
      {
        upstreams: { notes: { command: process.execPath, args, adapter: "notes.yaml" } },
        policies: ["all.yaml"],
        secret_key: "s".repeat(32),
      },
      {
        "notes.yaml": { lookups: { "note()": { tool: "get" } }, tools: { get: { effect: "read" }, set } },
        "all.yaml": { allow: ["notes.*"] },
      },
    );
    const sent = {
      text: `sent ${MARKUP}`,
      [MARKUP]: "a\u202Eb",
      password: "correct-horse",
      long: `${"x".repeat(5000)}end`,
    };
    const { id, run, approval } = receiptOf(await (await overHttp(proxy)).call("set", sent));
    // Without the Content-Security-Policy, so that this tests the escaping alone.
    const { page, complaints } = await phone({ bypassCSP: true });
    const expectText = async (path: string, ...texts: string[]) => {
      await page.goto(proxy.url + path);
      const shown = await page.locator("main").innerText();
      for (const text of texts) expect(shown, path).toContain(text);
      expect(await page.locator(".planted, body script").count(), path).toBe(0);
      expect(await page.content(), path).not.toContain(sent.password);
      expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(375);
    };

    await signIn(page, proxy.url, KEYS.first);
    await expectText("/approvals", `Write sent ${MARKUP}`);
    await expectText(`/calls/${id}/arguments`, "xend");
    await expectText(
      `/approvals/${approval}`,
      `old ${MARKUP}`,
      "a\\u202eb",
      "more characters not shown",
      "Read them in full",
    );
    await press(page, "Approve");
    await shows(page, "the record disagrees");
    const { incident } = (await proxy.api(KEYS.first, "GET", `/v1/calls/${id}`)).body;
    await expectText(`/calls/${id}`, `replied ${MARKUP}`, `stored ${MARKUP}`, `sent ${MARKUP}`);
    await expectText(`/incidents/${incident}`, `stored ${MARKUP}`);
    await expectText("/incidents", MARKUP);
    await expectText(`/runs/${run}`, MARKUP);
    await expectText("/agents/agent", `described ${MARKUP}`);
    await expectText(`/calls?agent=${encodeURIComponent(`"${MARKUP}`)}`, "No calls match");
    expect(complaints).toEqual([]);
  });
});
