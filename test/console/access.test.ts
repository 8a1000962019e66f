import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { loadSettings } from "../../src/config/load.js";
import { Sessions } from "../../src/console/access/sessions.js";
import { openStore } from "../../src/store/store.js";
import { refund, serveHelpdesk } from "../api/helpdesk.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { cleanUp, folder, IDENTITIES, KEYS, serve } from "../support/program.js";
import { signedIn, visitor } from "./visitor.js";

const BARE = { upstreams: {}, policies: [] };

describe("the console's door", () => {
  let proxy: Awaited<ReturnType<typeof serveHelpdesk>>;
  let [hold, incident] = ["", ""];
  const untouched = async () => {
    expect((await proxy.api(KEYS.first, "GET", `/v1${hold}`)).body).toMatchObject({ status: "pending", votes: [] });
    expect((await proxy.api(KEYS.first, "GET", `/v1${incident}`)).body.status).toBe("open");
  };

  beforeAll(async () => {
    proxy = await serveHelpdesk({ identities: { ...IDENTITIES, second: { key: KEYS.second, roles: ["approver"] } } });
    const agent = await overHttp(proxy);
    hold = `/approvals/${receiptOf(await agent.call("refund", refund(70))).approval}`;
    proxy.dropNextUpdate();
    incident = `/incidents/${receiptOf(await agent.call("update_ticket", { id: "18", priority: "high" })).incident}`;
  });

  it("shows a stranger nothing but the way to sign in", async () => {
    const { send } = visitor(proxy.url);
    for (const path of ["/", "/agents/agent", "/approvals", hold, "/incidents", incident, "/calls", "/runs"])
      expect(await send(path)).toMatchObject({ status: 303, text: "", to: expect.stringContaining("/sign-in") });
    expect((await send(hold, { decision: "approve" })).status).toBe(303);
    for (const [key, status] of [
      ["wrong", 401],
      ["", 401],
      [KEYS.agent, 403],
      [KEYS.workflow, 403],
    ] as const) {
      const answer = await send("/sign-in", { key });
      expect([answer.status, answer.headers.getSetCookie()]).toEqual([status, []]);
    }
    await untouched();
  });

  it("lets an auditor read what the API does, and decide nothing", async () => {
    const { send, csrf } = await signedIn(proxy.url, KEYS.auditor);
    const statuses = await Promise.all(
      ["/", "/calls", incident, "/approvals", hold].map(async (path) => (await send(path)).status),
    );
    expect(statuses).toEqual([200, 200, 200, 403, 403]);
    expect((await send(hold, { csrf: await csrf(), decision: "approve" })).status).toBe(403);
    expect((await send(incident, { csrf: await csrf(), resolution: "accepted" })).status).toBe(403);
    await untouched();
  });

  it("decides nothing on a GET, without this sign-in's token, from another site, or with a cookie in the API", async () => {
    const { send, csrf } = await signedIn(proxy.url, KEYS.first);
    const form = { csrf: await csrf(), decision: "approve" };
    const others = await (await signedIn(proxy.url, KEYS.second)).csrf();
    const answers = [
      await send(`${hold}?${new URLSearchParams(form).toString()}`),
      await send(hold, { decision: "approve" }),
      await send(hold, { ...form, csrf: others }),
      await send(hold, form, { "sec-fetch-site": "same-site" }),
      await send(hold, form, { origin: "https://elsewhere.example" }),
      await send(`/v1${hold}/decision`, form),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 403, 403, 401]);
    await untouched();
  });

  it("names what is wrong with a form or an address", async () => {
    const { send, csrf } = await signedIn(proxy.url, KEYS.first);
    const cases: [string, Record<string, string> | undefined, number, string][] = [
      [hold, { decision: "reject", reason: " " }, 400, "Say why you reject it"],
      [hold, { decision: "reject", reason: "x".repeat(2001) }, 400, "at most 2000 characters"],
      [hold, { decision: "maybe" }, 400, "must be one of approve, reject"],
      [incident, {}, 400, "Choose a resolution"],
      ["/approvals/none", undefined, 404, "no such hold"],
      ["/agents/%00", undefined, 404, "no such agent"],
      ["/calls?cursor=x", undefined, 400, "cursor"],
      ["/calls?before=yesterday", undefined, 400, "must be a time in UTC"],
      ["/?period=constructor", undefined, 400, "must be one of 24h, 7d, 30d"],
      ["/no/such/page", undefined, 404, "nothing at this address"],
    ];
    for (const [path, form, status, words] of cases) {
      const answer = await send(path, form && { ...form, csrf: await csrf() }, { accept: "text/html" });
      expect([path, answer.status, answer.text]).toEqual([path, status, expect.stringContaining(words)]);
    }
    await untouched();
  });

  it("keeps a hold for finance from an approver who is not in it, and says when one is over", async () => {
    const { approval } = receiptOf(await (await overHttp(proxy)).call("refund", refund(600)));
    const [inside, outside] = [await signedIn(proxy.url, KEYS.first), await signedIn(proxy.url, KEYS.second)];
    const path = `/approvals/${approval}`;
    // Any approver can meet the hold that `irreversible` brings, but the call still waits for finance.
    await outside.send(path, { csrf: await outside.csrf(), decision: "approve" });
    expect((await inside.send(path)).text).toContain("0 of 2 from finance");
    await inside.send(path, { csrf: await inside.csrf(), decision: "reject", reason: "No" });
    const late = await inside.send(path, { csrf: await inside.csrf(), decision: "approve" });
    expect(late).toMatchObject({ status: 409, text: expect.stringContaining("no longer pending") });
    expect(proxy.refunds(600)).toHaveLength(0);
  });

  it("goes only to its own pages after signing in", async () => {
    const after = async (next: string) => (await visitor(proxy.url).send("/sign-in", { key: KEYS.first, next })).to;
    for (const next of [
      "https://elsewhere.example",
      "//elsewhere.example",
      "\\\\elsewhere.example",
      "calls/../../x",
      "mcp",
    ])
      expect(await after(next)).toBe(`${proxy.url}/`);
    expect(await after("calls?tool=desk.get_ticket&period=7d")).toBe(
      `${proxy.url}/calls?tool=desk.get_ticket&period=7d`,
    );
  });

  it("sends a strict policy, keeps the session out of the store and the log, and ends it on signing out", async () => {
    const { send, csrf } = await signedIn(proxy.url, KEYS.first);
    const { headers, cookie } = await send("/");
    expect(headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    );
    expect(headers.get("cache-control")).toBe("no-store");
    const kept = ["readback.db", "readback.db-wal"].map((name) => readFileSync(join(proxy.dir, name), "latin1"));
    expect([...kept, proxy.log()].some((text) => text.includes(cookie.split("=")[1]))).toBe(false);
    await send("/sign-out", { csrf: await csrf() });
    expect((await send("/", undefined, { cookie })).status).toBe(303);
  });
});

describe("the console's settings", () => {
  it("bind the cookie to the host under HTTPS, and keep every address below public_url's path", async () => {
    const { url } = await serve({ ...BARE, public_url: "https://tools.example.com/readback" });
    const { send } = visitor(url);
    const { headers } = await send("/sign-in", { key: KEYS.first, next: "runs" });
    expect(headers.get("set-cookie")).toMatch(
      /^__Host-readback_session=[\w-]{43}; Max-Age=43200; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
    );
    expect(headers.get("location")).toBe("./runs");
    const { text } = await send("/calls/none");
    expect(text).toContain('<base href="../"');
    expect(text).not.toMatch(/(href|src|action)="\//);
  });

  it("may leave nobody who can sign in, and the page then says what to add", async () => {
    const { url } = await serve({ ...BARE, identities: {} });
    expect((await visitor(url).send("/sign-in")).text).toContain("Nobody can sign in yet");
  });

  it("can turn it off", async () => {
    const { url } = await serve({ ...BARE, console: { enabled: false } });
    expect((await visitor(url).send("/sign-in")).status).toBe(404);
  });
});

describe("a session", () => {
  const settingsWith = (first: object) =>
    loadSettings(join(folder({ "readback.yaml": { ...BARE, identities: { first } } }), "readback.yaml"));
  const who = { id: "first", roles: IDENTITIES.first.roles };

  async function open() {
    const time = { ms: Date.now() };
    const store = await openStore(
      { kind: "sqlite", path: ":memory:" },
      { clock: { ...systemClock, now: () => time.ms } },
    );
    cleanUp(() => store.close());
    return { time, store, sessions: new Sessions({ store, settings: settingsWith(IDENTITIES.first) }) };
  }

  it("ends after its time, and a link's much sooner", async () => {
    const { time, sessions } = await open();
    const [session, link] = [await sessions.open(who), await sessions.invite(who)];
    expect([await sessions.holder("link", link), await sessions.holder("session", link)]).toEqual([who, undefined]);
    time.ms += 10 * 60_000;
    expect([await sessions.holder("session", session), await sessions.holder("link", link)]).toEqual([who, undefined]);
    time.ms += 12 * 3_600_000;
    expect(await sessions.holder("session", session)).toBeUndefined();
  });

  it("works on a replica, until its holder's key or roles change", async () => {
    const { store, sessions } = await open();
    const token = await sessions.open(who);
    const under = (change: object) =>
      new Sessions({ store, settings: settingsWith({ ...IDENTITIES.first, ...change }) }).holder("session", token);
    expect(await Promise.all([{}, { key: KEYS.second }, { roles: ["auditor"] }].map(under))).toEqual([
      who,
      undefined,
      undefined,
    ]);
  });
});
