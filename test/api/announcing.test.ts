import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { beforeAll, describe, expect, it } from "vitest";
import { buttonsOf, HOOK_SECRET, shownIn, SLACK, slackServer } from "../notifications/receivers.js";
import { overHttp, receiptOf, type TestClient } from "../support/clients.js";
import { cleanUp, eventually, IDENTITIES, ROOT } from "../support/program.js";
import { refund, serveHelpdesk } from "./helpdesk.js";

let slack: Awaited<ReturnType<typeof slackServer>>;
let proxy: Awaited<ReturnType<typeof serveHelpdesk>>;
let agent: TestClient;
let printed = "";

beforeAll(async () => {
  const receiver = spawn(process.execPath, [join(ROOT, "examples/webhook-receiver/receiver.mjs")], {
    env: { HOOK_SECRET, PORT: "0" },
  });
  cleanUp(() => receiver.kill());
  receiver.stdout.setEncoding("utf8").on("data", (data) => (printed += data));
  const webhook = await eventually(() => /http:\S+/.exec(printed)?.[0]);

  slack = await slackServer();
  const app = { token: SLACK.token, signing_secret: SLACK.signingSecret, channel: "C123", api_url: slack.server.url };
  proxy = await serveHelpdesk({
    identities: { ...IDENTITIES, junior: { roles: ["approver"] } },
    channels: {
      quiet: { slack: { ...app, users: { UQUIET: "first" } }, events: ["incident.opened"] },
      chat: { slack: { ...app, users: { U1: "first", U2: "second", UJUNIOR: "junior", UAUDIT: "auditor" } } },
      ops: { webhook, secret: HOOK_SECRET },
    },
  });
  agent = await overHttp(proxy);
});

async function hold(amount: number, more = {}) {
  const id = receiptOf(await agent.call("refund", refund(amount, more))).approval!;
  const message = () => slack.messages.find(({ blocks }) => JSON.stringify(blocks).includes(id))!;
  const { block_id, elements } = buttonsOf(await eventually(message))!;

  async function click(user: string, button: 0 | 1, { ageSeconds = 0, secret = SLACK.signingSecret, spoil = "" } = {}) {
    const payload = {
      type: "block_actions",
      user: { id: user },
      channel: { id: "C123" },
      actions: [{ block_id, ...elements[button] }],
    };
    const body = `payload=${encodeURIComponent(JSON.stringify(payload))}`;
    const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
    const headers = {
      "content-type": "application/x-www-form-urlencoded",
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`,
    };
    return (await fetch(`${proxy.url}/slack/interactions`, { method: "POST", headers, body: body + spoil })).status;
  }
  return { id, message, click, votes: async () => (await proxy.as("first").getApproval(id)).votes };
}

const noteTo = (user: string) => eventually(() => slack.notes.find((note) => note.user === user)?.text);

describe("a click in Slack", () => {
  it("counts toward a quorum, and the last one runs the call and updates the message", async () => {
    const { click, message } = await hold(501);
    expect(await click("U1", 0)).toBe(200);
    expect(await noteTo("U1")).toContain("still needs another");
    expect(await click("U2", 0)).toBe(200);
    await eventually(() => message().text === "Approved");
    expect(shownIn(message())).toContain("first approved\nsecond approved");
    expect(await eventually(() => proxy.refunds(501).length)).toBe(1);
  });

  it("decides nothing if it is forged, changed, old or from the future", async () => {
    const { click, votes } = await hold(71);
    const spoilt = [{ secret: "another" }, { spoil: "&" }, { ageSeconds: 400 }, { ageSeconds: -400 }];
    expect(await Promise.all(spoilt.map((how) => click("U1", 0, how)))).toEqual([401, 401, 401, 401]);
    expect(await votes()).toEqual([]);
  });

  it("decides nothing for a user who may not, and tells only them", async () => {
    const { click, votes } = await hold(72);
    for (const user of ["USTRANGER", "constructor", "UAUDIT", "UQUIET"]) {
      expect(await click(user, 0)).toBe(200);
      expect(await noteTo(user)).toContain("not listed as an approver");
    }
    expect(await votes()).toEqual([]);
  });

  it("is answered while the store is still locked, and counts once it is free", async () => {
    const { click, message } = await hold(73);
    const store = new Database(join(proxy.dir, "readback.db"));
    store.exec("begin immediate");
    const status = await click("UJUNIOR", 1);
    store.close();
    expect(status).toBe(200);
    await eventually(() => message().text === "Rejected");
    expect(proxy.refunds(73)).toEqual([]);
  });
});

it("shows hostile arguments as plain text in Slack and in the example receiver", async () => {
  const { id, message } = await hold(74, { reason: "<!channel> \u001b[2J \u202e" });
  const shown = '"<!channel> \\u001b[2J \\u202e"';
  expect(shownIn(message())).toContain(shown);
  await eventually(() => printed.includes(`readback approvals approve ${id}`));
  expect(printed).toContain(shown);
  for (const secret of [HOOK_SECRET, SLACK.token, SLACK.signingSecret]) expect(proxy.log()).not.toContain(secret);
});
