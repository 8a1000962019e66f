import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, it } from "vitest";
import { signedIn } from "../console/visitor.js";
import { eventually, KEYS } from "../support/program.js";
import { answerOf, keyOf, project, proxy } from "./rig.js";
import { byName, startWiki } from "./wiki.js";

async function start(policy: object = {}, config: object = {}) {
  const wiki = await startWiki(byName);
  const upstream = { url: wiki.url, headers: { Authorization: "Bearer token-of-shared" }, user_auth: { token: {} } };
  const up = await proxy(upstream, config, project(policy));
  const connect = (name: string, token = `token-of-${name}`) => up.api(keyOf(name)).connect("wiki", token);
  async function connected(name: string) {
    await connect(name);
    return up.client(keyOf(name));
  }
  const runFor = async (user: unknown) =>
    up.client((await up.api(KEYS.workflow).openRun({ agent: "agent", user: user as string })).token);
  return { ...up, wiki, upstream, connect, connected, runFor };
}

describe("a user who has not connected", () => {
  it("gets a link and no shared account, and is told of the tools once connected", async () => {
    const { wiki, client, connect, url } = await start();
    const ada = await client(keyOf("ada"));
    expect(await ada.names()).toEqual(["connect_wiki"]);
    for (const name of ["connect_wiki", "whoami"]) {
      const answer = await ada.call(name);
      expect(answer).toMatchObject({ outcome: "failed", class: "unauthorized", user: "ada" });
      expect(answer.link).toMatch(new RegExp(`^${url}/connections/wiki\\?for=[0-9a-f]+$`));
    }
    expect(wiki.calls).toEqual([]);
    await connect("ada");
    await eventually(() => ada.notifications.some(({ method }) => method.endsWith("tools/list_changed")));
    expect(await ada.names()).toContain("whoami");
    expect((await ada.call("connect_wiki")).text).toContain("is connected");
  });

  it("connects nothing when someone else opens the link", async () => {
    const { client, api, url } = await start();
    const { link } = await (await client(keyOf("ada"))).call("whoami");
    const bob = await signedIn(url, keyOf("bob"));
    const csrf = /name="csrf" value="(\w+)"/.exec((await bob.send("/connections")).text)![1];
    expect(await bob.send(link!)).toMatchObject({ status: 403, text: expect.stringContaining("someone else") });
    expect((await bob.send(link!, { csrf, token: "token-of-bob" })).status).toBe(403);
    for (const name of ["ada", "bob"])
      expect((await api(keyOf(name)).listConnections()).items[0].connected).toBe(false);
    expect((await bob.send("/calls")).status).toBe(403);
  });

  it.each(["legacy", { pin: "2026-07-28" }] as const)(
    "is asked by URL elicitation (%j), and the call goes on",
    async (mode) => {
      const { url, connect } = await start({}, { approvals: { wait: "30s" } });
      const options = { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode } };
      const client = new Client({ name: "test", version: "1" }, options);
      const asked: unknown[] = [];
      client.setRequestHandler("elicitation/create", ({ params }) => {
        asked.push(params);
        void connect("ada");
        return { action: "accept" };
      });
      const requestInit = { headers: { authorization: `Bearer ${keyOf("ada")}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
      expect(answerOf((await client.callTool({ name: "whoami" })) as never).outcome).toBe("ok");
      expect(asked).toMatchObject([{ mode: "url", url: expect.stringContaining("/connections/wiki?for=") }]);
      await client.close();
    },
  );

  it("is sent back to the link by a token that the upstream refuses", async () => {
    const { client, connect, log } = await start();
    await connect("ada", "a-wrong-token");
    const answer = await (await client(keyOf("ada"))).call("whoami");
    expect(answer).toMatchObject({ class: "unauthorized", link: expect.any(String) });
    expect(answer.text + log()).not.toContain("a-wrong-token");
    await expect(connect("ada", "two\nlines")).rejects.toMatchObject({ status: 400 });
  });
});

describe("two users", () => {
  it("share no session, tool list, cached lookup or resource", async () => {
    const rules = [{ id: "own", tools: ["wiki.get_page"], when: "wiki.me().user != user.id", then: "deny" }];
    const { wiki, connected } = await start({ rules });
    const [ada, bob] = [await connected("ada"), await connected("bob")];
    for (const each of [ada, bob, ada, bob]) expect((await each.call("get_page", { id: "1" })).outcome).toBe("ok");
    expect(wiki.sent("whoami").map(({ user }) => user)).toEqual(["ada", "bob"]);
    expect(await ada.names()).toContain("list_members");
    expect(await bob.names()).not.toContain("list_members");
    await expect(bob.call("list_members")).rejects.toThrow("Unknown tool");
    expect((await bob.client.readResource({ uri: "wiki://me" })).contents).toMatchObject([{ text: "bob" }]);
    expect(wiki.crossed).toEqual([]);
  });

  it("share no repeat and no hold through one bot, and each write is read back as its user", async () => {
    const { wiki, connect, runFor, api } = await start({}, { approvals: { wait: "0s", max_pending: 1 } });
    await Promise.all([connect("ada"), connect("bob")]);
    const [ada, bob] = [await runFor("ada"), await runFor("bob")];
    const line = { id: "1", line: "hello" };
    expect(await ada.call("append", line)).toMatchObject({ outcome: "verified", user: "ada" });
    expect(wiki.calls.map(({ user }) => user)).toEqual(["ada", "ada", "ada"]);
    expect(await bob.call("append", line)).not.toHaveProperty("repeat_of");
    expect(await (await runFor("ada")).call("append", line)).toHaveProperty("repeat_of");
    expect(wiki.pages[1]).toEqual(["ada: hello", "bob: hello"]);
    for (const each of [ada, bob]) expect((await each.call("erase", { id: "1" })).outcome).toBe("held");
    const { items } = await api(KEYS.first).listApprovals();
    expect(items.map(({ user }) => user).sort()).toEqual(["ada", "bob"]);
  });

  it("do not share a circuit breaker", async () => {
    const { wiki, connected } = await start();
    const [ada, bob] = [await connected("ada"), await connected("bob")];
    wiki.down.add("ada");
    await eventually(async () => {
      const answers = await Promise.all(Array.from({ length: 25 }, () => ada.call("whoami")));
      return answers.some(({ text }) => text.includes("circuit breaker"));
    });
    expect((await bob.call("whoami")).outcome).toBe("ok");
  });
});

describe("a user that a run names", () => {
  it("is seen by rules with the listed and the given roles, and cannot approve their own call", async () => {
    const rules = [
      { id: "r", tools: ["wiki.whoami"], when: "true", then: "deny", message: "${user.id} ${user.roles}" },
    ];
    const { runFor, api } = await start({ rules });
    await api(KEYS.first).connect("wiki", "token-of-first");
    const run = await runFor({ id: "first", roles: ["sales"] });
    expect((await run.call("whoami")).text).toMatch(/first .*approver.*finance.*sales/);
    const { approval } = await run.call("erase", { id: "1" });
    await expect(api(KEYS.first).decide(approval!, "approve")).rejects.toMatchObject({ status: 403 });
  });
});

describe("a credential", () => {
  it("goes with a held call after a restart, and once it is gone nothing is sent", async () => {
    const { wiki, upstream, connected, stop, dir } = await start();
    const held = [];
    for (const name of ["ada", "bob"]) held.push(await (await connected(name)).call("erase", { id: name }));
    await stop();
    const { api } = await proxy(upstream, {}, dir);
    await api(keyOf("bob")).disconnect("wiki");
    const ended = [];
    for (const { id, approval } of held) {
      await api(KEYS.first).decide(approval!, "approve");
      await eventually(async () => (await api(KEYS.first).getCall(id)).answered_at);
      ended.push(await api(KEYS.first).getCall(id));
    }
    expect(ended).toMatchObject([{ outcome: "verified" }, { outcome: "failed", class: "unauthorized" }]);
    expect(wiki.sent("erase").map(({ user }) => user)).toEqual(["ada"]);
  });

  it("that is gone leaves a repeat its answer, and a run's verdict says that it could not read", async () => {
    const { wiki, connect, client, api } = await start();
    await connect("ada");
    const { id, token } = await api(KEYS.workflow).openRun({ agent: "agent", user: "ada" });
    const run = await client(token);
    const first = await run.call("retitle", { id: "1", line: "a" });
    await api(keyOf("ada")).disconnect("wiki");
    const sent = wiki.calls.length;
    expect((await run.call("retitle", { id: "1", line: "a" })).repeat_of).toBe(first.id);
    expect(await run.call("retitle", { id: "1", line: "b" })).toMatchObject({
      outcome: "failed",
      link: expect.any(String),
    });
    expect(JSON.stringify(await api(KEYS.workflow).finishRun(id))).toContain("not connected to wiki");
    expect(wiki.calls).toHaveLength(sent);
  });

  it("is in no answer, log or file, even if the upstream repeats it", async () => {
    const { connected, log, stop, dir } = await start();
    const { text } = await (await connected("ada")).call("whoami");
    expect(text).toContain("Bearer [secret]");
    await stop();
    const files = readdirSync(dir).map((file) => readFileSync(join(dir, file), "latin1"));
    expect(log() + files.join()).not.toContain("token-of-ada");
  });

  it("that is replaced takes its session and its cached lookups with it", async () => {
    const rules = [{ id: "own", tools: ["wiki.get_page"], when: "wiki.me().user != user.id", then: "deny" }];
    const { wiki, connect, connected } = await start({ rules });
    const ada = await connected("ada");
    expect((await ada.call("get_page", { id: "1" })).outcome).toBe("ok");
    await connect("ada", "token-of-eve");
    expect((await ada.call("get_page", { id: "1" })).outcome).toBe("denied");
    expect(wiki.crossed).toEqual([]);
  });

  it("is not sent to another host that takes the upstream's name", async () => {
    const { upstream, connect, stop, dir } = await start();
    await connect("ada");
    await stop();
    const other = await startWiki(byName);
    const { client } = await proxy({ ...upstream, url: other.url }, {}, dir);
    expect((await (await client(keyOf("ada"))).call("whoami")).link).toBeDefined();
  });
});
