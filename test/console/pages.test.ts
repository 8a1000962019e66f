import type { Page } from "playwright-core";
import { beforeAll, describe, expect, it } from "vitest";
import { lacksChromium } from "../support/needs.js";
import { eventually, KEYS } from "../support/program.js";
import { flaws, phone, press, shows, signIn } from "./browser.js";
import { LEAD_KEY, serveDesk } from "./desk.js";
import { signedIn, visitor } from "./visitor.js";

describe.skipIf(lacksChromium())("the console's pages, on a phone and on a desk", { timeout: 180_000 }, () => {
  let world: Awaited<ReturnType<typeof serveDesk>>;
  let page: Page;
  let complaints: string[];

  beforeAll(async () => {
    [world, { page, complaints }] = await Promise.all([serveDesk(), phone({ reducedMotion: "reduce" })]);
    await signIn(page, world.proxy.url, LEAD_KEY);
  }, 120_000);

  const open = (path: string) => page.goto(world.proxy.url + path);
  const rows = () => page.locator(".rows li").allInnerTexts();
  const follow = (name: string | RegExp) =>
    Promise.all([page.waitForEvent("load"), page.getByRole("link", { name }).first().click()]);
  const textFor = async (key: string, path: string) => (await (await signedIn(world.proxy.url, key)).send(path)).text;

  /** The open page says all this at both sizes, and axe finds nothing in it. */
  async function says(...texts: (string | RegExp)[]) {
    for (const [width, colorScheme] of [
      [1280, "dark"],
      [375, "light"],
    ] as const) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme });
      const text = await page.locator("main").innerText();
      for (const each of texts) expect.soft(text).toMatch(each);
      expect.soft([...(await flaws(page)), ...complaints]).toEqual([]);
    }
  }

  it("finds a value, leads to the record's history, and back to the search", async () => {
    await world.call("set_status", { id: "17", status: "hold" });
    await world.call("set_status", { id: "17", status: "solved" });
    await world.call("set_status", { id: "18", status: "hold" });
    await open("/calls");
    await page.getByLabel("Search").fill("17");
    await press(page, "Filter");
    expect(await rows()).toHaveLength(2);
    await says('status: "solved"');
    await follow(/solved/);
    expect(await page.locator(".back").getAttribute("href")).toBe("calls?q=17");
    await follow('desk.ticket("17")');
    await says(/status\s+hold\s+solved[^]*status\s+open\s+hold/);
    await open("/calls?q=078-05-1120");
    expect(await rows()).toEqual([]);

    const { id } = await world.as(KEYS.workflow).openRun({ agent: "agent", subject: { customer: "CUS-7" } });
    await world.as(KEYS.workflow).finishRun(id);
    expect((await world.as().listRuns({ q: "cus-7" })).items).toMatchObject([{ id }]);
    await open("/runs?q=CUS-7");
    await says("agent on CUS-7");
    await follow(/CUS-7/);
    await says("Passed");
  });

  it("explains a call: its limit, its rule's condition, a shadow hit, a redacted change", async () => {
    const shadowed = await world.call("credit", { id: "A", amount: 60 });
    await world.call("credit", { id: "A", amount: 60 });
    await open(`/calls/${shadowed.id}`);
    await says("shadow: would deny");
    await follow("Undo this call");
    await says("Undo this call");
    const text = async (tool: string, args: object) => {
      const { id } = await world.call(tool, args);
      await eventually(async () => (await open(`/calls/${id}`))?.ok());
      return page.locator("main").innerText();
    };
    expect(await text("credit", { id: "A", amount: 50 })).toContain("60 of 100 per");
    expect(await text("set_status", { id: "17", status: "spam" })).toContain('When args.status == "spam"');
    expect(await text("credit", { amount: "a", extra: 1 })).not.toContain("\\n");
    world.desk.fail("set_status", () => (world.desk.tickets[18].ssn = "219-09-9999"));
    await text("set_status", { id: "18", status: "solved" });
    await says(/ssn.*changed; its value is redacted/s);
    expect(await page.content()).not.toContain("219-09");
  });

  it("puts my holds first, past 50 of others, and leads from one to the next", async () => {
    const update = (id: string, priority: string) => {
      world.addTicket(id);
      return world.call("update_ticket", { id, status: "open", priority });
    };
    await Promise.all(Array.from({ length: 51 }, (_, n) => update(`f${n}`, "money")));
    const [both] = [await update("both", "both"), await update("mine", "urgent")];
    await open("/approvals");
    expect(await page.locator("#sections .count.wait").innerText()).toBe("2");
    expect((await rows())[0]).toMatch(/for you[^]*id: "both"[^]*0 of 2 from finance, 0 of 1 from lead/);
    expect((await page.getByRole("link", { name: "Mine", exact: true }).boundingBox())!.height).toBeGreaterThan(43);
    await open("/approvals?cursor=100");
    expect(await rows()).toHaveLength(3);
    await open("/approvals?q=f50");
    expect(await rows()).toHaveLength(1);
    await open("/approvals?show=mine");
    await says("2 for you, of 53 waiting");

    await follow(/"both"/);
    await follow("Skip to the next hold");
    await press(page, "Approve");
    await shows(page, "The record was read back and agrees.");
    await follow("Next hold");
    expect(page.url()).toContain(both.approval);
  });

  it("keeps the focus and the text of a rejection, through a refresh and an ended sign-in", async () => {
    const { id, approval } = await world.call("update_ticket", { id: "17", status: "open", priority: "both" });
    await open(`/approvals/${approval}`);
    await page.getByRole("button", { name: "Reject…" }).press("Enter");
    for (const key of ["Tab", "Tab", "Tab", "Shift+Tab", "Tab"]) await page.keyboard.press(key);
    await page.keyboard.type("Not now 👩‍💻");
    await world.as().decide(approval!, "approve");
    await shows(page, "1 of 2 from finance");
    await page.keyboard.press("Escape");
    await expect.poll(() => page.evaluate("document.activeElement.textContent")).toContain("Reject…");

    await page.keyboard.press("Enter");
    await page.context().clearCookies();
    await press(page, "Reject the call");
    await says("what you sent was not recorded");
    await page.getByLabel("Your key").fill(LEAD_KEY);
    await press(page, "Sign in");
    await says("was not recorded", "You wrote: Not now 👩‍💻", "When held");
    await page.getByRole("button", { name: "Reject…" }).click();
    await press(page, "Reject the call");

    await open("/approvals?show=all");
    const [rejected, approved] = await rows();
    expect([rejected, approved]).toEqual([
      expect.stringMatching(/rejected by lead\n/),
      expect.stringMatching(/^verified/),
    ]);
    expect(await textFor(KEYS.auditor, `/calls/${id}`)).toMatch(/first approved[^]*lead rejected[^]*Not now 👩‍💻/);
  });

  it("warns when a held call's record changes, and says what made it stale", async () => {
    const { approval } = await world.call("create_ticket", { customer: "C9", subject: "Refund" });
    world.desk.tickets[900] = { ...world.desk.tickets[18], id: "900", customer: "C9", subject: "Refund" };
    await open(`/approvals/${approval}`);
    await says("A record has changed since this was held.", "gained 1 item");
    expect(await page.content()).not.toContain(world.desk.tickets[18].ssn);
    await press(page, "Approve");
    await shows(page, "What changed after it was held");
    await says(/gained 1 item[^]*900[^]*send it again/);
  });

  it("counts a user's own vote only as a confirmation", async () => {
    const { approval } = await world.call("delete_ticket", { id: "f1" });
    const path = `/approvals/${approval}`;
    const approver = page;
    ({ page } = await phone());
    await signIn(page, world.proxy.url + path, KEYS.agent);
    await says("Why you are asked");
    await press(page, "Confirm");
    await page.close();
    page = approver;
    expect(await textFor(LEAD_KEY, path)).toMatch(/1 of 1 from its user[^]*agent confirmed their own call/);
  });

  it("lists an incident's calls, and resolves none that joined after the page was shown", async () => {
    world.desk.fail("send_email", "refuse", "refuse", "refuse");
    const { incident } = await world.call("send_email", { to: "ann" });
    await world.call("send_email", { to: "bob" });
    await open(`/incidents/${incident}`);
    await says('to: "ann"', 'to: "bob"');
    const calls = await page.locator("[name=calls]").inputValue();
    await world.call("send_email", { to: "cy" });
    const { send, csrf } = await signedIn(world.proxy.url, LEAD_KEY);
    const refused = await send(`/incidents/${incident}`, { csrf: await csrf(), resolution: "accepted", calls });
    expect([refused.status, refused.text.includes("Its 3 calls")]).toEqual([409, true]);

    await open("/incidents");
    await says(/desk.ticket\("18"\) · id: "18"/, "approved, not run");
    await follow("Resolve several");
    await says("3 calls");
    await page.getByLabel("3 calls").check();
    await page.getByLabel("Accept them").check();
    await press(page, "Resolve");
    expect(await world.as().getIncident(incident!)).toMatchObject({ status: "resolved" });
  });

  it("marks an earlier reading as such once a dropped write has landed", async () => {
    world.desk.fail("set_status", "drop_write");
    const { incident } = await world.call("set_status", { id: "f2", status: "hold" });
    world.desk.tickets.f2.status = "hold";
    await open(`/incidents/${incident}`);
    await shows(page, "It cleared by itself");
    await says(/What the latest read showed[^]*After[^]*hold[^]*What an earlier read showed/);
  });

  it("says what an agent may really do, and when that is not known", async () => {
    await open("/agents/agent");
    await says(
      /always denied\s+desk.set_password\s+by no-passwords/,
      "limited to 100 per",
      "sometimes held for approval",
      /partly read back[^]{0,40}desk.set_status/,
    );
    await open("/agents/other");
    await says("The tools of down are not known.");
    await open("/connections");
    await says("wiki");
  });

  it("opens a list of each figure's length", async () => {
    await open("/");
    await says(/shadow rules would have stopped\s+trial/, "Not all of its tools are known");
    expect(await page.locator(".thirds").innerText()).not.toContain("invalid arguments");
    const { send } = await signedIn(world.proxy.url, KEYS.auditor);
    const figures = await page.locator("main a[href^='calls?'], main a[href^='runs?']").all();
    expect(figures.length).toBeGreaterThan(20);
    for (const figure of figures) {
      let [path, length]: [string | null | undefined, number] = [await figure.getAttribute("href"), 0];
      const label = await figure.innerText();
      while (path) {
        const { text } = await send(`/${path}`);
        length += text.split('class="row-title"').length - 1;
        path = /rel="next" href="(.*?)"/.exec(text)?.[1].replaceAll("&amp;", "&");
      }
      expect.soft(label.match(/\d+/g), label).toEqual([String(length)]);
    }
  });

  it("signs out from a tab of an earlier sign-in", async () => {
    const { send } = visitor(world.proxy.url);
    await send("/sign-in", { key: LEAD_KEY });
    const { cookie } = await send("/sign-out", { csrf: "earlier" });
    expect((await send("/", undefined, { cookie })).status).toBe(303);
  });
});
