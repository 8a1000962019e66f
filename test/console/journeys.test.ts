import { beforeAll, describe, expect, it } from "vitest";
import { transact } from "../../examples/helpdesk/database.mjs";
import { refund, serveHelpdesk } from "../api/helpdesk.js";
import { HOOK_SECRET, webhookReceiver } from "../notifications/receivers.js";
import { overHttp, receiptOf, type TestClient, textOf } from "../support/clients.js";
import { lacksChromium } from "../support/needs.js";
import { eventually, KEYS } from "../support/program.js";
import { flaws, phone, press, shows, signIn } from "./browser.js";

describe.skipIf(lacksChromium())("the console, in a browser", () => {
  let proxy: Awaited<ReturnType<typeof serveHelpdesk>>;
  let hook: Awaited<ReturnType<typeof webhookReceiver>>;
  let agent: TestClient;

  beforeAll(async () => {
    hook = await webhookReceiver();
    proxy = await serveHelpdesk({ channels: { ops: { webhook: hook.server.url, secret: HOOK_SECRET } } });
    agent = await overHttp(proxy);
  });

  const linkTo = async (id?: string) =>
    (await eventually(() => hook.events.find(({ data }) => data.id === id))).data.url;
  const hold = async (args: object) => linkTo(receiptOf(await agent.call("refund", { ...args })).approval);

  it("leads from a webhook's link through sign-in and approval to the changed record", async () => {
    const link = await hold(refund(60));
    const { page, complaints } = await phone();
    const requested = new Set<string>();
    page.on("request", (request) => requested.add(new URL(request.url()).origin));
    await signIn(page, link, KEYS.first);
    expect(page.url()).toBe(link);
    expect(await page.locator("h1").innerText()).toBe("Refund 60 USD on order ORD-1042");
    const button = await page.getByRole("button", { name: "Approve" }).boundingBox();
    expect(button!.y + button!.height).toBeLessThanOrEqual(720);
    expect(await page.content()).not.toContain("4242424242424242");
    expect(proxy.refunds(60)).toHaveLength(0);

    await press(page, "Approve");
    await shows(page, "The record was read back and agrees.");
    await shows(page, "gained 1 item");
    expect(proxy.refunds(60)).toHaveLength(1);
    expect([...requested]).toEqual([proxy.url]);
    expect(complaints).toEqual([]);
  });

  it.each([
    ["", {}, 71],
    [" with no script and no motion", { javaScriptEnabled: false, reducedMotion: "reduce" as const }, 72],
  ])("does not approve on a click that was aimed at the page before%s", async (_, options, amount) => {
    const link = await hold(refund(amount));
    const { page } = await phone(options);
    const posts: string[] = [];
    await signIn(page, link, KEYS.first);
    page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
    const box = (await page.getByRole("button", { name: "Approve" }).boundingBox())!;
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    // Stopping the page's animations keeps it in its first moment, however busy the machine is.
    const devtools = await page.context().newCDPSession(page);
    await page.goto(`${proxy.url}/approvals`);
    await devtools.send("Animation.enable");
    await devtools.send("Animation.setPlaybackRate", { playbackRate: 0 });
    await Promise.all([
      page.waitForURL(link),
      page.getByRole("link", { name: `Refund ${amount} USD` }).dispatchEvent("click"),
    ]);
    await page.mouse.click(x, y);

    await devtools.send("Animation.setPlaybackRate", { playbackRate: 1 });
    await page.getByRole("button", { name: "Approve" }).click({ trial: true });
    if (!("javaScriptEnabled" in options)) {
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }
    await page.getByRole("button", { name: "Approve" }).click({ trial: true });
    expect(posts).toEqual([]);
    const path = `/v1${new URL(link).pathname}/decision`;
    const { body } = await proxy.api(KEYS.first, "POST", path, { decision: "reject", reason: "Not this one" });
    expect(body).toMatchObject({ status: "refused", votes: [{ decision: "reject" }] });
    await page.close();
  });

  it("shows a new hold by itself, and takes a rejection from the keyboard to the agent", async () => {
    const { page } = await phone();
    await signIn(page, `${proxy.url}/approvals`, KEYS.first);
    await shows(page, "Nothing is waiting");
    await hold(refund(61));
    await page.getByRole("link", { name: "Refund 61 USD" }).press("Enter");
    await page.getByRole("button", { name: "Reject…" }).press("Enter");
    expect(await page.getByRole("button", { name: "Approve" }).isVisible()).toBe(false);
    expect(await flaws(page)).toEqual([]);
    await page.keyboard.type("Offer a voucher");
    await page.keyboard.press("Enter");
    await shows(page, "A person rejected it.");
    expect(textOf(await agent.call("refund", refund(61)))).toContain("Offer a voucher");
    expect(proxy.refunds(61)).toHaveLength(0);
  });

  it("shows another's vote without losing a half-typed reason, and runs the call at the quorum", async () => {
    const link = await hold(refund(501));
    const { page } = await phone();
    await signIn(page, link, KEYS.first);
    await page.getByRole("button", { name: "Reject…" }).click();
    await page.keyboard.type("Hm");

    const other = (await phone({ javaScriptEnabled: false })).page;
    await signIn(other, link, KEYS.second);
    await press(other, "Approve");
    await shows(other, "You approved. It waits for the others.");
    await shows(page, "1 of 2 from finance");
    expect(await page.getByLabel("Why?").inputValue()).toBe("Hm");
    expect(proxy.refunds(501)).toHaveLength(0);

    await page.keyboard.press("Escape");
    await press(page, "Approve");
    await shows(page, "The record was read back and agrees.");
    expect(proxy.refunds(501)).toHaveLength(1);
  });

  it("leads from an incident's link to its resolution, after which the agent's call goes through", async () => {
    const database = proxy.config.upstreams.billing.env.HELPDESK_DB;
    transact((db) => db.exec("insert into faults values ('refund', 'drop_write')"), database);
    const send = async () => receiptOf(await agent.call("refund", refund(9)));
    const link = await linkTo((await send()).incident);
    expect(await send()).toMatchObject({ outcome: "mismatch", repeat_of: expect.any(String) });

    const { page } = await phone();
    await signIn(page, link, KEYS.first);
    await shows(page, "It may still take effect.");
    expect(await page.locator(".comparison tbody tr").innerText()).toMatch(/amount\s+9\s+not set/);
    await page.getByLabel("It was not applied").check();
    await page.getByLabel("Note for the audit log").fill("Not on the statement");
    await press(page, "Resolve");
    await shows(page, "first resolved it as not applied");
    expect(proxy.refunds(9)).toHaveLength(0);
    expect((await send()).outcome).toBe("verified");
    expect(proxy.refunds(9)).toHaveLength(1);
  });

  it("filters calls, and ends a run's timeline in its verdict", async () => {
    const { id, token } = await proxy.as("workflow").openRun({ agent: "agent", subject: { customer_id: "CUS-7" } });
    await (await overHttp(proxy, token)).call("update_ticket", { id: "17", status: "solved" });
    await proxy.as("workflow").finishRun(id);

    const { page } = await phone();
    await signIn(page, `${proxy.url}/calls`, KEYS.auditor);
    await page.getByLabel("Tool").selectOption("desk.update_ticket");
    await page.getByLabel("Outcome").selectOption("denied");
    await press(page, "Filter");
    await page.locator(".rows a").click();
    await page.getByText('desk.shipment("ORD-1042")', { exact: true }).click();
    await shows(page, "Stuck at the carrier's depot");
    await page.getByRole("link", { name: id }).click();
    await shows(page, "Ticket 17 is still open.");
    expect((await page.locator(".timeline > li").allInnerTexts()).join("|")).toMatch(
      /^Opened by workflow[^|]*\|desk.update_ticket\s+denied[^|]*\|Did not pass/,
    );
  });

  it("counts on the overview what it caught and prevented", async () => {
    const { page } = await phone();
    await signIn(page, proxy.url, KEYS.auditor);
    // Of the four refunds sent above, one was dropped by the backend, and then repeated by the agent.
    expect(await page.locator(".tiles b").allInnerTexts()).toEqual(["75%", "1", "1", "0"]);
    await page.getByRole("link", { name: "mismatch 1" }).click();
    await shows(page, "Clear the filters");
    expect(await page.getByLabel("Outcome").inputValue()).toBe("mismatch");
  });

  it("says when the proxy is out, and is still signed in once it is back", async () => {
    const { page } = await phone();
    await signIn(page, `${proxy.url}/incidents`, KEYS.first);
    await proxy.kill();
    await shows(page, "The proxy is not answering");
    await proxy.start();
    await page.getByText("The proxy is not answering").waitFor({ state: "detached" });
    expect(page.url()).toBe(`${proxy.url}/incidents`);
  });
});
