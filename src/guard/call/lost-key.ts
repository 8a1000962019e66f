import { canonical } from "../../base/json.js";
import { type Call, CALLER_KEY_MS } from "../../model/call.js";
import { userOf } from "../../model/user.js";
import { maskCallSecrets } from "../../redaction/secrets.js";
import { findCall } from "../../store/calls.js";
import { relationTo } from "../lifecycle/duplicates.js";
import { denial } from "../lifecycle/early-results.js";
import type { CallContext } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/**
 * A write that is stored under a lost `secret_key` cannot be recognized by its fingerprint. While it could have a repeat,
 * a call that differs from it in secret arguments at most is refused.
 */
export async function refusePossibleRepeat({ deps: { store } }: CallContext, { call }: Draft): Promise<StepResult> {
  if (!call.secrets || !store.vault.hasLostKey || call.effect === "read" || call.idempotent) return {};
  const nowMs = store.now();
  const rows = await store.db
    .selectFrom("calls")
    .select("id")
    .where("agent", "=", call.agent.id)
    .where("seq", ">", (nowMs - CALLER_KEY_MS - call.repeatWindowMs) * 1000)
    .where("tool", "=", call.tool)
    .where("fingerprint", "is not", null)
    .execute();
  const likeness = (each: Call): string => canonical([each.isolationKey, userOf(each).id, each.args]);
  const own = likeness(maskCallSecrets(call));
  for (const { id } of rows) {
    const earlier = await findCall(store, id);
    if (!earlier?.undecryptable || earlier.sentAt === undefined || earlier.callerKey !== call.callerKey) continue;
    if (likeness(earlier) !== own || relationTo(earlier, call, [earlier.fingerprint ?? ""], nowMs) === "new") continue;
    const message = `This may repeat ${id}, which was sent and is stored under another secret_key. Do not send it again; tell the user.`;
    return { stop: denial("secret_key", message) };
  }
  return {};
}
