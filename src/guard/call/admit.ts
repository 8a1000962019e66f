import type { Turn } from "../../base/keyed-queue.js";
import type { EarlyResult, NewCall } from "../../model/call.js";
import type { CallContext } from "./context.js";

/** Waits for a place among the upstream's running writes, and joins the queue for the call's locks. */
export async function admit({ deps, tool, deadline }: CallContext, call: NewCall): Promise<Turn | EarlyResult> {
  const [record] = call.locks;
  if (call.effect === "read") return deps.lockQueue.join(record);
  const entry = await deps.admission.enter({ upstream: tool.upstream, record, untilMs: deadline.untilMs });
  if ("retryAfterMs" in entry) {
    const why = "Too many writes are ahead of this one for it to finish in time.";
    return { outcome: "failed", class: "rate_limited", why, retryAfterMs: entry.retryAfterMs };
  }
  const turn = deps.lockQueue.join(record);
  return {
    ready: turn.ready,
    leave() {
      turn.leave();
      entry.release();
    },
  };
}
