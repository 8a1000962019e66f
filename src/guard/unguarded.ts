import type { ToolResult } from "../base/mcp.js";
import { RECEIPT_KEY } from "../base/receipt.js";
import { insertCalls } from "../store/calls.js";
import type { Call } from "../store/records.js";
import { planChecks } from "../verify/plan.js";
import { describe } from "./admit.js";
import { textBlock } from "./answer.js";
import { conclude } from "./conclude.js";
import { LEASE_MS } from "./leases.js";
import { endOfRead } from "./pipeline.js";
import { readBack } from "./read-back.js";
import { storedReceipt } from "./receipt.js";
import { record } from "./record.js";
import { send } from "./send.js";
import type { Services } from "./services.js";
import type { Work } from "./work.js";

/** For a trial's baseline: the call is sent once as it came, and is only watched, so that its run can be judged. */
export async function watchCall(services: Services, work: Work): Promise<Call> {
  const { call, tool, reading } = work;
  reading.from.purpose = "judge";
  await describe(work);
  const entry = (work.entry = { ...work.entry, idempotencyKey: undefined, retry: { attempts: 1 } });
  if (entry.effect === "read") {
    await send(services, work);
    return record(services, work, endOfRead(call, true));
  }
  const planned = await reading.with((context) => planChecks(entry, tool.adapter.names, context));
  const owner = services.random.hex();
  Object.assign(call, {
    evidence: "value" in planned ? planned.value : [],
    state: "journaled",
    outcome: "unknown",
    owner,
  });
  void services.recorder.flush();
  await services.store.write((tx) =>
    insertCalls(tx, [Object.assign(call, { sentAt: tx.now, dueAt: tx.now + LEASE_MS })]),
  );
  return services.leases.during(call.id, owner, async () => {
    await send(services, work);
    await readBack(services.clock, call, entry, tool.adapter.names, reading);
    // Nothing keeps the agent from writing again, and if that works it mends this one.
    delete call.unsettled;
    return conclude(services, call, []);
  });
}

/** The upstream's own reply. */
export function plainAnswer(call: Call): ToolResult {
  const reply = call.reply ?? { content: [textBlock(call.words ?? call.why ?? "The call failed.")], isError: true };
  return { ...reply, _meta: { ...call.reply?._meta, [RECEIPT_KEY]: storedReceipt(call) } };
}
