import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { overHttp, overStdio, receiptOf, SDKS, textOf } from "../support/clients.js";
import { folder, IDENTITIES, KEYS, readback, serve } from "../support/program.js";

const POLICY = {
  allow: ["desk.*"],
  rules: [
    { id: "ask-me", tools: ["desk.delete_ticket"], then: "confirm", message: "This cannot be taken back." },
    { id: "vip", tools: ["desk.delete_ticket"], when: 'args.id == "vip"', then: "hold" },
  ],
};
const ALICE = "alice-key-0123456789abcdef0123456789";

let desk: Awaited<ReturnType<typeof startBackend>>;
let proxy: Awaited<ReturnType<typeof serve>>;
const files = { "desk.yaml": ADAPTER, "policy.yaml": POLICY };
const config = () => ({ upstreams: { desk: { url: desk.url, adapter: "desk.yaml" } }, policies: ["policy.yaml"] });
const ticket = (id: string) => ((desk.tickets[id] = { id, status: "open" }), { id });
const decide = (key: string, id?: string) =>
  proxy.api(key, "POST", `/v1/approvals/${id}/decision`, { decision: "approve" });

beforeAll(async () => {
  desk = await startBackend();
  proxy = await serve({ ...config(), identities: { ...IDENTITIES, alice: { key: ALICE, roles: ["staff"] } } }, files);
});

describe.each(SDKS)("a confirm rule, with a client of SDK %s", (sdk) => {
  it("runs the call on a yes that comes long after approvals.wait, and shows what it would change", async () => {
    let shown = "";
    const elicit = async ({ message }: { message?: unknown }) => {
      shown = message as string;
      await new Promise((resolve) => setTimeout(resolve, 300));
      return { action: "accept", content: {} };
    };
    const agent = await overHttp(proxy, KEYS.agent, { sdk, elicit });
    expect(receiptOf(await agent.call("delete_ticket", ticket(`yes-${sdk}`))).outcome).toBe("verified");
    expect(shown).toMatch(/Delete ticket yes-.*id: "yes-.*is deleted.*"open"/s);
  });

  it("rejects it on a no, and leaves it held if the question is dismissed", async () => {
    for (const [answer, outcome] of [
      [{ action: "decline" }, "rejected"],
      [{ action: "accept", content: { confirm: false } }, "rejected"],
      [{ action: "cancel" }, "held"],
    ] as const) {
      const agent = await overHttp(proxy, KEYS.agent, { sdk, elicit: () => answer });
      const args = ticket(`${answer.action}-${sdk}`);
      expect(receiptOf(await agent.call("delete_ticket", args)).outcome).toBe(outcome);
      expect(desk.tickets[args.id]).toBeDefined();
    }
  });
});

it("lifts no hold that a rule asks for", async () => {
  const agent = await overHttp(proxy, KEYS.agent, { elicit: () => ({ action: "accept", content: {} }) });
  const held = await agent.call("delete_ticket", ticket("vip"));
  expect(receiptOf(held).outcome).toBe("held");
  expect(textOf(held)).toContain(`${proxy.url}/approvals/${receiptOf(held).approval}`);
  expect((await decide(KEYS.first, receiptOf(held).approval)).body.status).toBe("approved");
});

it("never asks a bot that works for a named user, and lets only that user or an approver decide", async () => {
  const { token } = (await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent", user: "alice" })).body;
  const bot = await overHttp(proxy, token, { elicit: () => ({ action: "accept", content: {} }) });
  const { outcome, approval } = receiptOf(await bot.call("delete_ticket", ticket("for-alice")));
  expect(outcome).toBe("held");
  expect((await decide(KEYS.agent, approval)).status).toBe(403);
  expect((await decide(ALICE, approval)).body.status).toBe("approved");
});

it("gives a desktop the command that decides, which runs the call once the proxy has gone", async () => {
  const cwd = folder({ ...files, "readback.yaml": { ...config(), identities: IDENTITIES, approvals: { wait: "0s" } } });
  const agent = await overStdio(cwd, ["--as", "agent"]);
  const held = await agent.call("delete_ticket", ticket("desktop"));
  await agent.close();
  const id = receiptOf(held).approval!;
  expect(textOf(held)).toContain(`readback approvals approve ${id} --config "${join(cwd, "readback.yaml")}"`);
  expect(textOf(held)).not.toContain("http://");
  const { stdout } = await readback(["approvals", "approve", id], { cwd, env: { READBACK_KEY: KEYS.agent } });
  expect([stdout, desk.tickets.desktop]).toEqual([expect.stringContaining("it is verified"), undefined]);
  expect((await readback(["check"], { cwd })).stdout).toContain("a bot can answer yes by itself");
});
