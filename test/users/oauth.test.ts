import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, beforeEach, describe, expect, it } from "vitest";
import { signedIn } from "../console/visitor.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually, KEYS } from "../support/program.js";
import { CLIENT, startProvider } from "./provider.js";
import { keyOf, project, proxy } from "./rig.js";
import { startWiki } from "./wiki.js";

let idp: Awaited<ReturnType<typeof startProvider>>;
beforeAll(async () => void (idp = await startProvider()));
beforeEach(() => void ([idp.requests.length, idp.life.seconds] = [0, 600]));

/** Goes as far as the provider's answer. */
async function authorize(url: string, name: string) {
  const browser = await signedIn(url, keyOf(name));
  const [, start] = /href="(connections\/wiki\/authorize[^"]+)"/.exec((await browser.send("/connections")).text)!;
  const redirected = await browser.send(`/${start}`);
  expect(redirected.to, redirected.text).toContain(idp.issuer);
  return { browser, back: await idp.signIn(redirected.to!, name) };
}

async function signIn(url: string, name: string) {
  const { browser, back } = await authorize(url, name);
  const answer = await browser.send(back);
  expect(answer.status, answer.text).toBe(303);
}

describe("user_auth with oauth", () => {
  for (const kind of ["SQLite", "PostgreSQL"]) {
    const title = `refreshes a rotating token once for 50 calls on two replicas, on ${kind}`;
    it.skipIf(kind === "PostgreSQL" && lacksPostgres())(title, async () => {
      const [wiki, dir] = [await startWiki(idp.holderOf, idp.issuer), project()];
      const store = kind === "SQLite" ? "./readback.db" : await freshDatabase();
      const replica = () => proxy({ url: wiki.url, user_auth: { oauth: {} } }, { store }, dir);
      const replicas = [await replica(), await replica()];
      const clients = await Promise.all(replicas.map(({ client }) => client(keyOf("ada"))));
      idp.life.seconds = 1;
      await signIn(replicas[0].url, "ada");
      idp.life.seconds = 600;
      await sleep(1000);
      const answers = await Promise.all(Array.from({ length: 50 }, (_, index) => clients[index % 2].call("whoami")));
      expect(answers.filter(({ outcome }) => outcome !== "ok")).toEqual([]);
      expect(idp.requests).toEqual(["authorization_code", "refresh_token"]);
    });
  }

  it("renews a token that the upstream refuses early, and sends the read again", async () => {
    const wiki = await startWiki(idp.holderOf, idp.issuer);
    const { url, client } = await proxy({ url: wiki.url, user_auth: { oauth: {} } });
    await signIn(url, "ada");
    const ada = await client(keyOf("ada"));
    await ada.call("whoami");
    await idp.revoke(wiki.calls[0].token);
    expect(await ada.call("append", { id: "1", line: "a" })).toMatchObject({ outcome: "verified", attempts: 1 });
    expect(idp.requests).toEqual(["authorization_code", "refresh_token"]);
  });

  it("connects nobody when another person finishes a sign-in", async () => {
    const wiki = await startWiki(idp.holderOf, idp.issuer);
    const { url, api } = await proxy({ url: wiki.url, user_auth: { oauth: {} } });
    const [ada, bob] = [await authorize(url, "ada"), await authorize(url, "bob")];
    expect((await bob.browser.send(ada.back)).status).toBe(403);
    // The same browser, with another person signed in since.
    await ada.browser.send("/sign-in", { key: keyOf("bob") });
    expect((await ada.browser.send(ada.back)).status).toBe(403);
    for (const name of ["ada", "bob"])
      expect((await api(keyOf(name)).listConnections()).items[0].connected).toBe(false);
  });
});

describe("user_auth with exchange", () => {
  async function start() {
    const wiki = await startWiki(idp.holderOf);
    const exchange = { token_url: `${idp.issuer}/token`, ...CLIENT, audience: "https://wiki.example.com" };
    const [upstream, dir] = [{ url: wiki.url, user_auth: { exchange } }, project()];
    return { wiki, replica: () => proxy(upstream, { jwt: idp.jwt }, dir) };
  }

  it("exchanges each person's JWT once, never passes it on, and runs a held call after a restart", async () => {
    const { wiki, replica } = await start();
    const first = await replica();
    const tokens = [await idp.tokenOf("carol"), await idp.tokenOf("dave")];
    const [carol, dave] = await Promise.all(tokens.map(first.client));
    await Promise.all([carol, dave, carol, dave].map((each) => each.call("whoami")));
    expect(wiki.calls.map(({ user }) => user).sort()).toEqual(["carol", "carol", "dave", "dave"]);
    const { id, approval } = await dave.call("erase", { id: "1" });
    await first.stop();
    const approver = (await replica()).api(KEYS.first);
    await approver.decide(approval!, "approve");
    await eventually(async () => (await approver.getCall(id)).outcome === "verified");
    expect(wiki.sent("erase")[0].user).toBe("dave");
    expect(idp.requests).toEqual(["token-exchange", "token-exchange"]);
    expect(wiki.calls.filter(({ token }) => tokens.includes(token))).toEqual([]);
  });

  it("sends nothing for a person whom the provider refuses, and never offers an API key", async () => {
    const { wiki, replica } = await start();
    const { client } = await replica();
    expect((await (await client(keyOf("ada"))).call("whoami")).text).toContain("needs their own JWT");
    expect(idp.requests).toEqual([]);
    expect((await (await client(await idp.tokenOf("outsider"))).call("whoami")).text).toContain("invalid_grant");
    expect(wiki.calls).toEqual([]);
  });
});
