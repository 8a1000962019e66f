// Writes a small store in today's format to test/store/released, with what the API says of it. Run it once for each
// new format, from a checkout whose path may be published: the store names the files that it loaded.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkpoint } from "../../src/audit/checkpoint.js";
import { signingKey } from "../../src/audit/signing.js";
import { systemClock as clock } from "../../src/base/clock.js";
import type { JsonObject } from "../../src/base/json.js";
import { ReadbackClient } from "../../src/client/index.js";
import { withDemoEnvironment } from "../../src/demo/environment.js";
import type { Caller } from "../../src/guard/request.js";
import { RECEIPT_KEY, type Receipt } from "../../src/model/receipt.js";
import { copyStore } from "../../src/store/copy.js";
import { openStore } from "../../src/store/store.js";
import { ROOT, scratch } from "../local.js";

await withDemoEnvironment(async ({ guard, guarded: { backend }, url, approver }) => {
  const { version } = await guard.store.db.selectFrom("meta").select("version").executeTakeFirstOrThrow();
  const stem = join(ROOT, `test/store/released/format-${version}`);
  if (existsSync(`${stem}.sqlite`)) throw new Error(`${stem}.sqlite is there already, and must not change.`);

  const api = new ReadbackClient({ url, key: approver.key });
  const bot: Caller = { agent: { id: "support-bot", roles: ["agent", "support"] } };
  const call = async (name: string, args: JsonObject, caller = bot): Promise<Receipt> =>
    (await guard.call({ caller, name, args }))._meta?.[RECEIPT_KEY] as Receipt;

  const run = await guard.openRun(
    { agent: bot.agent.id, subject: { customer_id: "CUS-7" } },
    { id: "workflow", roles: [] },
  );
  const inRun = await guard.callerForToken(run.token);
  await call("get_ticket", { id: "17" }, inRun);
  await call("update_ticket", { id: "17", status: "solved" }, inRun);
  await call("update_ticket", { id: "17", status: "hold" }, inRun);
  await guard.finishRun(run.id);

  backend.spoilNext("update_ticket", "drop_write");
  await call("update_ticket", { id: "18", priority: "urgent" });
  await call("refund", { order_id: "ORD-1045", amount: 12 });
  const refused = await call("refund", { order_id: "ORD-1042", amount: 99 });
  await api.decide(refused.approval ?? "", "reject", "The parcel may still arrive.");
  await call("refund", { order_id: "ORD-1044", amount: 240 });

  await guard.flush();
  await checkpoint(guard.store, signingKey(join(scratch(), "audit.pem")));
  const shown = {
    calls: await api.listCalls(),
    approvals: await api.listApprovals(),
    incidents: await api.listIncidents(),
    runs: await api.listRuns(),
  };
  const copy = await openStore({ kind: "sqlite", path: `${stem}.sqlite` }, { clock });
  await copyStore(guard.store, copy).finally(() => copy.close());
  writeFileSync(`${stem}.json`, `${JSON.stringify({ frozenAtMs: clock.now(), url, shown }, null, 1)}\n`);
});
