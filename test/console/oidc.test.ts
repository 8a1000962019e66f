import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { beforeAll, describe, expect, it } from "vitest";
import { refund, serveHelpdesk } from "../api/helpdesk.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacksChromium } from "../support/needs.js";
import { cleanUp, eventually, freePort, KEYS } from "../support/program.js";
import { phone, press, shows } from "./browser.js";
import { visitor } from "./visitor.js";

const SECRET = "the console's client secret";
const ACCOUNTS: Record<string, object> = {
  ada: { email: "ada@example.com", email_verified: true, groups: ["approver"] },
  fay: { email: "fay@example.com", email_verified: true, groups: ["approver", "finance"] },
  guest: { email: "guest@example.com", email_verified: true, groups: ["sales"] },
  unverified: { email: "ada@example.com", email_verified: false, groups: ["approver"] },
  overage: { email: "many@example.com", email_verified: true, hasgroups: true },
  namesake: { email: "first", groups: ["approver"] },
};

/** A real provider, with a sign-in page of one field. */
async function startProvider(port: number, redirectUri: string) {
  const provider = new Provider(`http://localhost:${port}`, {
    clients: [{ client_id: "readback", client_secret: SECRET, redirect_uris: [redirectUri] }],
    claims: { email: ["email", "email_verified"], groups: ["groups", "hasgroups"] },
    cookies: { keys: ["signs the provider's cookies"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
  });
  const server = createServer(async (request, response) => {
    if (!request.url!.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET")
      return response.setHeader("content-type", "text/html").end('<form method="post"><input name="account"></form>');
    const accountId = new URLSearchParams(await text(request)).get("account")!;
    if (!ACCOUNTS[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "readback" });
    grant.addOIDCScope("openid email groups");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
}

describe.skipIf(lacksChromium())("signing in with OpenID Connect", () => {
  let proxy: Awaited<ReturnType<typeof serveHelpdesk>>;
  let whileOut: { status: number; text: string };

  beforeAll(async () => {
    const port = await freePort();
    const claims = { scope: "openid email groups", id_claim: "email", roles_claim: "groups" };
    const oidc = { issuer: `http://localhost:${port}`, client_id: "readback", client_secret: SECRET, ...claims };
    proxy = await serveHelpdesk({ oidc, console: { key_sign_in: false } });
    whileOut = await visitor(proxy.url).send("/sign-in/oidc");
    await startProvider(port, `${proxy.url}/sign-in/callback`);
  });

  async function arrive(path: string, account: string) {
    const { page } = await phone();
    await page.goto(proxy.url + path);
    await page.getByRole("link", { name: "Continue with single sign-on" }).click();
    await page.locator("[name=account]").fill(account);
    await page.keyboard.press("Enter");
    return page;
  }

  it("leads from a hold's link through the provider to a vote under the person's name", async () => {
    const { approval } = receiptOf(await (await overHttp(proxy)).call("refund", refund(80)));
    const page = await arrive(`/approvals/${approval}`, "ada");
    await shows(page, "Refund 80 USD on order");
    await press(page, "Approve");
    await shows(page, "ada@example.com approved");
    await eventually(() => proxy.refunds(80).length === 1);
    expect(proxy.log()).not.toContain(SECRET);
  });

  it("takes no second vote from someone who may have voted with a key", async () => {
    const { approval } = receiptOf(await (await overHttp(proxy)).call("refund", refund(600)));
    await proxy.api(KEYS.first, "POST", `/v1/approvals/${approval}/decision`, { decision: "approve" });
    const page = await arrive(`/approvals/${approval}`, "fay");
    await press(page, "Approve");
    await shows(page, "may be the same person");
    expect(proxy.refunds(600)).toEqual([]);
  });

  it.each([
    ["guest", "has neither the role approver nor the role auditor"],
    ["unverified", "has not verified your e-mail address"],
    ["overage", "a groups overage"],
    ["namesake", "an identity that has a key of its own"],
    ["nobody", "denied access"],
  ])("turns %s away", async (account, words) => {
    const page = await arrive("/calls", account);
    await shows(page, words);
    expect((await page.context().cookies()).map(({ name }) => name)).not.toContain("readback_session");
  });

  it("takes no answer that this browser did not ask for, no made-up code, and no key", async () => {
    const { send } = visitor(proxy.url);
    const begin = async () => new URL((await send("/sign-in/oidc")).to!).searchParams;
    const [earlier, later] = [await begin(), await begin()];
    expect(later.get("code_challenge_method")).toBe("S256");
    expect((await send(`/sign-in/callback?code=x&state=${earlier.get("state")}`)).status).toBe(400);
    expect((await send(`/sign-in/callback?code=x&state=${(await begin()).get("state")}`)).status).toBe(502);
    expect((await send("/sign-in", { key: KEYS.first })).status).toBe(403);
    expect((await send("/")).status).toBe(303);
  });

  it("says so while the provider is out", () => {
    expect(whileOut).toMatchObject({ status: 502, text: expect.stringContaining("identity provider failed") });
  });
});
