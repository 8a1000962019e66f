import { spawn } from "node:child_process";
import { expect, it } from "vitest";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { cleanUp, eventually, KEYS, PROGRAM, serve } from "../support/program.js";

const TRIAL = {
  mode: "shadow",
  allow: ["desk.credit"],
  rules: [
    { id: "no-solving", tools: ["desk.update_ticket"], when: 'args.status == "solved"', then: "deny" },
    { id: "broken", tools: ["desk.update_ticket"], when: "args.status + 1 > 0", then: "hold" },
    { id: "lift", tools: ["desk.delete_ticket"], then: "auto_approve" },
  ],
};

const started = (async () => {
  const desk = await startBackend();
  const policy = {
    allow: ["desk.update_ticket", "desk.delete_ticket"],
    redact: [{ tools: ["desk.*"], fields: ["priority"] }],
    limits: [{ id: "none", tools: ["desk.update_ticket"], max: 0, per: "1h", mode: "shadow" }],
  };
  const proxy = await serve(
    { upstreams: { desk: { url: desk.url, adapter: "desk.yaml" } }, policies: ["policy.yaml", "trial.yaml"] },
    { "desk.yaml": ADAPTER, "policy.yaml": policy, "trial.yaml": TRIAL },
  );
  return { proxy, agent: await overHttp(proxy) };
})();

it("records what shadow rules would have stopped, and lets them allow and approve nothing", async () => {
  const { agent } = await started;
  const result = await agent.call("update_ticket", { id: "18", status: "solved" });
  expect(receiptOf(result).outcome).toBe("verified");
  expect(receiptOf(result).rules.map(({ id, then, mode }) => [id, then, mode])).toEqual([
    ["no-solving", "deny", "shadow"],
    ["broken", "deny", "shadow"],
    ["none", "deny", "shadow"],
  ]);
  expect(textOf(result)).toBe('{"done":true}');
  expect(receiptOf(await agent.call("delete_ticket", { id: "18" })).outcome).toBe("held");
  expect((await agent.tools()).map(({ name }) => name)).not.toContain("credit");
});

it("feeds an auditor the log, with what a write changed and where it came from", async () => {
  const { proxy, agent } = await started;
  const follower = spawn(process.execPath, [PROGRAM, "audit", "export", "--follow"], { cwd: proxy.dir });
  cleanUp(() => follower.kill());
  let printed = "";
  follower.stdout.on("data", (data) => (printed += data));
  await eventually(() => printed.includes("files.loaded"));

  const { id } = receiptOf(await agent.call("update_ticket", { id: "17", status: "hold", priority: "urgent" }));
  const feed = async (query: string) => (await proxy.api(KEYS.auditor, "GET", `/v1/audit?${query}`)).body;
  const { items } = await feed("after=0");
  const entry = items.find(({ type, data }: any) => type === "call.answered" && data.id === id);
  expect(entry.data.source).toMatchObject({ transport: "http", address: "127.0.0.1" });
  expect(entry.data.changes).toEqual([
    { record: 'desk.ticket("17")', path: "status", before: "open", after: "hold" },
    { record: 'desk.ticket("17")', path: "priority", redacted: true },
  ]);
  expect(JSON.stringify(items)).not.toContain("urgent");
  expect(await feed("after=1&limit=1")).toEqual({ items: [items[1]], next: 2 });
  await eventually(() => printed.includes(JSON.stringify(entry)));
});
