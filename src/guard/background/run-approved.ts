import { canonical } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import { getApproval, getRun } from "../../store/queries.js";
import type { Ending } from "../call/context.js";
import { runClaimed } from "../call/pipeline.js";
import { readBack } from "../call/read-back.js";
import { admit, describe, identify } from "../call/validate.js";
import type { GuardDeps } from "../deps.js";
import { revisit } from "../facts/stored-call.js";
import { conclude } from "../lifecycle/commit.js";
import { callerOf } from "../runs/open.js";

/** Runs an approved call from the top, under today's files and on fresh facts, whether or not its agent is there. */
export async function runApproved(deps: GuardDeps, held: Call): Promise<Call> {
  const end = (ending: Ending): Promise<Call> => conclude(deps, { ...held, rules: [], ...ending }, []);
  const approval = await getApproval(deps.store.db, held.approval ?? "");
  const run = await getRun(deps.store.db, held.run);
  if (approval?.status !== "approved" || !run)
    return end({ outcome: "failed", why: "Its approval is not in the store." });
  if (held.undecryptable) return end({ outcome: "failed", why: "It was stored under another secret_key." });
  if (!deps.registry.catalog.byId.has(held.tool))
    return end({ outcome: "failed", class: "unavailable", why: "Its upstream is out, or no longer offers this tool." });
  const caller = callerOf(deps, { ...run, agent: held.agent });
  if (!caller || !deps.registry.access(caller).tool(held.exposedAs)) {
    return end({ outcome: "denied", why: "This agent may no longer use this tool." });
  }

  const given = Object.fromEntries(Object.entries(held.args).filter(([name]) => !held.fixed?.includes(name)));
  const peer = deps.wakeups.attendant(held.id);
  const { work, refusal } = admit(deps, { caller, name: held.exposedAs, args: given, peer });
  const { call, reading } = work;
  if (refusal) return end(refusal);
  if (call.tool !== held.tool || canonical(call.args) !== canonical(held.args))
    return end({ outcome: "rejected", reason: "stale" });
  const { id, createdAt, owner, fingerprint, callerKey } = held;
  reading.from.run.id = run.id;
  reading.from.history = { without: id };
  const ending = (await describe(work)) ?? (await identify(deps, work));
  if (ending) return end(ending);

  Object.assign(call, {
    id,
    run: run.id,
    createdAt,
    owner,
    fingerprint,
    callerKey,
    approval: approval.id,
    resultPending: true,
    polled: true,
  });
  work.approval = approval;
  return runClaimed(deps, work, deps.turns.join(call.locks[0]), false);
}

/** Settles a call whose process died. What may have been sent is never sent again: it is read. */
export async function recover(deps: GuardDeps, call: Call): Promise<Call> {
  if (call.state === "claimed" || call.effect === "read") {
    const why = "The proxy stopped before it was done.";
    return conclude(
      deps,
      { ...call, outcome: "failed", why, ...(call.approval === undefined && { dropped: true }) },
      [],
    );
  }
  call.delivery = "doubtful";
  const revisited = await revisit(deps, call, "lookup");
  if ("error" in revisited) {
    call.why = `The record could not be read afterwards: ${revisited.error}`;
    if (!call.idempotent) call.unsettled = true;
    return conclude(deps, call, []);
  }
  const { entry, names, reading } = revisited;
  await readBack(deps.clock, call, entry, names, reading);
  return conclude(deps, call, entry.recheckMs);
}
