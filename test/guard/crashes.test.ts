import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, it } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { eventually, KEYS, serve, write } from "../support/program.js";
import { ADAPTER, startBackend } from "./backend.js";

async function start() {
  const desk = await startBackend();
  const config = { upstreams: { desk: { url: desk.url, adapter: "./desk.yaml" } }, policies: ["policy.yaml"] };
  const proxy = await serve(config, { "desk.yaml": ADAPTER, "policy.yaml": { allow: ["desk.*"] } });
  const call = async (name: string, args: Record<string, unknown>) =>
    receiptOf(await (await overHttp(proxy)).call(name, args));
  return { desk, proxy, call };
}

it.concurrent("settles a write that was in flight at a SIGKILL by reading, and does not send it again", async () => {
  const { desk, proxy, call } = await start();
  const { arrived, letGo } = desk.stall("credit");
  call("credit", { id: "A", amount: 10 }).catch(() => {});
  await arrived;
  await proxy.kill();
  letGo();
  await proxy.start();
  expect(await call("credit", { id: "A", amount: 10 })).toMatchObject({
    outcome: "verified",
    repeat_of: expect.any(String),
  });
  expect(desk.accounts.A.credit).toBe(10);
});

it.concurrent(
  "keeps a hold through a SIGKILL, and runs it once when it is approved with no agent connected",
  async () => {
    const { desk, proxy, call } = await start();
    const held = await call("delete_ticket", { id: "17" });
    await proxy.kill();
    await proxy.start();
    expect(
      (await proxy.api(KEYS.first, "POST", `/v1/approvals/${held.approval}/decision`, { decision: "approve" })).status,
    ).toBe(200);
    await eventually(() => !desk.tickets[17]);
    expect(await call("delete_ticket", { id: "17" })).toMatchObject({ id: held.id, outcome: "verified" });
    expect(desk.sent("delete_ticket")).toHaveLength(1);
  },
);

it.concurrent("sends no write while the store is locked, and goes on once it is free", async () => {
  const { desk, proxy, call } = await start();
  await call("get_account", { id: "A" });
  const rival = new Database(join(proxy.dir, "readback.db"));
  rival.exec("begin immediate");
  expect(await call("credit", { id: "A", amount: 10 })).toMatchObject({ outcome: "failed", claims: { tried: false } });
  expect(desk.sent("credit")).toEqual([]);
  rival.close();
  expect((await call("credit", { id: "A", amount: 10 })).outcome).toBe("verified");
});

it.concurrent("lets a running write finish after SIGTERM, and stores its outcome", async () => {
  const { desk, proxy, call } = await start();
  const { arrived, letGo } = desk.stall("credit");
  const answer = call("credit", { id: "A", amount: 10 });
  await arrived;
  const ended = proxy.kill("SIGTERM");
  // Longer than the listener is given to drain.
  await sleep(3000);
  letGo();
  const { id, outcome } = await answer;
  await ended;
  expect([outcome, proxy.child().exitCode]).toEqual(["verified", 0]);
  const store = new Database(join(proxy.dir, "readback.db"));
  expect(store.prepare("select outcome from calls where id = ?").get(id)).toEqual({ outcome: "verified" });
  store.close();
});

it.concurrent("keeps an approval while its upstream is out after a restart, and runs it afterwards", async () => {
  const { proxy, call } = await start();
  const held = await call("delete_ticket", { id: "17" });
  await proxy.kill();
  const config = JSON.parse(readFileSync(join(proxy.dir, "readback.yaml"), "utf8"));
  const desk = { command: process.execPath, args: ["-e", "0"], adapter: "./desk.yaml" };
  write(proxy.dir, { "readback.yaml": { ...config, upstreams: { desk } } });
  await proxy.start();
  await proxy.api(KEYS.first, "POST", `/v1/approvals/${held.approval}/decision`, { decision: "approve" });
  const outcome = async () => (await proxy.api(KEYS.first, "GET", `/v1/calls/${held.id}`)).body.outcome;
  await sleep(1000);
  expect(await outcome()).toBe("held");
  await proxy.kill("SIGTERM");
  write(proxy.dir, { "readback.yaml": config });
  await proxy.start();
  await eventually(async () => (await outcome()) === "verified");
});
