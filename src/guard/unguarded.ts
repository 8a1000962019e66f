import type { ToolResult } from "../base/mcp.js";
import type { Call } from "../model/call.js";
import { RECEIPT_KEY } from "../model/receipt.js";
import { insertCalls } from "../store/calls.js";
import { planChecks } from "../verify/plan.js";
import type { Work } from "./call/context.js";
import { endOfRead } from "./call/pipeline.js";
import { readBack } from "./call/read-back.js";
import { send } from "./call/send.js";
import { describe } from "./call/validate.js";
import type { GuardDeps } from "./deps.js";
import { conclude } from "./lifecycle/commit.js";
import { LEASE_MS } from "./lifecycle/leases.js";
import { record } from "./record.js";
import { storedReceipt } from "./response/receipt.js";
import { textBlock } from "./response/result.js";

/** For a trial's baseline: the call is sent once as it came, and is only watched, so that its run can be judged. */
export async function watchCall(deps: GuardDeps, work: Work): Promise<Call> {
  const { call, tool, reading } = work;
  reading.from.purpose = "run_verdict";
  await describe(work);
  const entry = (work.entry = { ...work.entry, idempotencyKey: undefined, retry: { attempts: 1 } });
  if (entry.effect === "read") {
    await send(deps, work);
    return record(deps, work, endOfRead(call, true));
  }
  const planned = await reading.with((context) => planChecks(entry, tool.adapter.names, context));
  const owner = deps.random.hex();
  Object.assign(call, {
    evidence: "value" in planned ? planned.value : [],
    state: "journaled",
    outcome: "unknown",
    owner,
  });
  void deps.recorder.flush();
  await deps.store.write((tx) => insertCalls(tx, [Object.assign(call, { sentAt: tx.now, dueAt: tx.now + LEASE_MS })]));
  return deps.leases.during(call.id, owner, async () => {
    await send(deps, work);
    await readBack(deps.clock, call, entry, tool.adapter.names, reading);
    // Nothing keeps the agent from writing again, and if that works it mends this one.
    delete call.unsettled;
    return conclude(deps, call, []);
  });
}

/** The upstream's own reply. */
export function plainAnswer(call: Call): ToolResult {
  const reply = call.reply ?? {
    content: [textBlock(call.upstreamError ?? call.why ?? "The call failed.")],
    isError: true,
  };
  return { ...reply, _meta: { ...call.reply?._meta, [RECEIPT_KEY]: storedReceipt(call) } };
}
