import { canonical } from "../base/json.js";
import { showApproval, showRun } from "../store/queries.js";
import type { Call } from "../store/records.js";
import { admit, describe, identify } from "./admit.js";
import { conclude } from "./conclude.js";
import { runClaimed } from "./pipeline.js";
import { readBack } from "./read-back.js";
import { revisit } from "./revisit.js";
import { callerOf } from "./runs.js";
import type { Services } from "./services.js";
import type { Ending } from "./work.js";

/** Runs an approved call from the top, under today's files and on fresh facts, whether or not its agent is there. */
export async function runApproved(services: Services, held: Call): Promise<Call> {
  const end = (ending: Ending): Promise<Call> => conclude(services, { ...held, rules: [], ...ending }, []);
  const approval = await showApproval(services.store.db, held.approval ?? "");
  const run = await showRun(services.store.db, held.run);
  if (approval?.status !== "approved" || !run)
    return end({ outcome: "failed", why: "Its approval is not in the store." });
  if (held.unsealable) return end({ outcome: "failed", why: "It was stored under another secret_key." });
  if (!services.surface.catalog.byId.has(held.tool))
    return end({ outcome: "failed", class: "unavailable", why: "Its upstream is out, or no longer offers this tool." });
  const caller = callerOf(services, { ...run, agent: held.agent });
  if (!caller || !services.surface.access(caller).tool(held.exposedAs)) {
    return end({ outcome: "denied", why: "This agent may no longer use this tool." });
  }

  const given = Object.fromEntries(Object.entries(held.args).filter(([name]) => !held.fixed?.includes(name)));
  const peer = services.wakeups.attendant(held.id);
  const { work, refusal } = admit(services, { caller, name: held.exposedAs, args: given, peer });
  const { call, reading } = work;
  if (refusal) return end(refusal);
  if (call.tool !== held.tool || canonical(call.args) !== canonical(held.args))
    return end({ outcome: "rejected", reason: "stale" });
  const { id, createdAt, owner, fingerprint, callerKey } = held;
  reading.from.run.id = run.id;
  reading.from.history = { without: id };
  const ending = (await describe(work)) ?? (await identify(services, work));
  if (ending) return end(ending);

  Object.assign(call, {
    id,
    run: run.id,
    createdAt,
    owner,
    fingerprint,
    callerKey,
    approval: approval.id,
    uncollected: true,
    polled: true,
  });
  work.approval = approval;
  return runClaimed(services, work, services.turns.join(call.locks[0]), false);
}

/** Settles a call whose process died. What may have been sent is never sent again: it is read. */
export async function recover(services: Services, call: Call): Promise<Call> {
  if (call.state === "claimed" || call.effect === "read") {
    const why = "The proxy stopped before it was done.";
    return conclude(
      services,
      { ...call, outcome: "failed", why, ...(call.approval === undefined && { dropped: true }) },
      [],
    );
  }
  call.delivery = "doubtful";
  const revisited = await revisit(services, call, "lookup");
  if ("error" in revisited) {
    call.why = `The record could not be read afterwards: ${revisited.error}`;
    if (!call.idempotent) call.unsettled = true;
    return conclude(services, call, []);
  }
  const { entry, names, reading } = revisited;
  await readBack(services.clock, call, entry, names, reading);
  return conclude(services, call, entry.recheckMs);
}
