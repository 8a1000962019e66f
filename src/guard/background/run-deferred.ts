import type { Call, ClaimedCall } from "../../model/call.js";
import { findCall, forgetFingerprint, latestWithFingerprint } from "../../store/calls.js";
import { getApproval } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import { twinLocks } from "../call/claim.js";
import type { GuardDeps } from "../deps.js";
import { matchingFingerprints } from "../facts/call-keys.js";
import { commit } from "../lifecycle/commit.js";
import { outcomeForRepeat, relationTo } from "../lifecycle/duplicates.js";
import { settled } from "../lifecycle/settled.js";
import { confirmAgain } from "../recheck/confirm-again.js";
import { runFromTheTop } from "./run-approved.js";

type Release = { claimed: ClaimedCall } | { twin: Call } | undefined;

/** Sends a deferred call whose run has passed, unless another process is doing so. Returns it with its answer. */
export async function runDeferred(deps: GuardDeps, id: string): Promise<Call | undefined> {
  for (;;) {
    const call = await settled(deps, id);
    if (call?.state !== "deferred") return call;
    if (deps.stopping.aborted) throw new Error("the proxy is shutting down");
    const released = await deps.store.write((tx) => release(deps, tx, call));
    if (released && "twin" in released) await answerFromTwin(deps, id, released.twin);
    else if (released) await send(deps, released.claimed);
  }
}

async function release(deps: GuardDeps, tx: Tx, waiting: Call): Promise<Release> {
  const fingerprints = matchingFingerprints(deps, waiting);
  await tx.lock(twinLocks(waiting, fingerprints));
  const call = await findCall(tx, waiting.id);
  if (call?.state !== "deferred") return undefined;
  // While it waited it had no repeats, since it might have been dropped. So another run may have sent the same call.
  let twin = await latestWithFingerprint(tx, fingerprints);
  // It keeps its old place in the store, where a later twin that is over would hide it from its own repeats.
  while (
    twin?.state === "answered" &&
    twin.createdAt >= call.createdAt &&
    relationTo(twin, call, fingerprints, tx.now) === "new"
  ) {
    await forgetFingerprint(tx, twin.id);
    twin = await latestWithFingerprint(tx, fingerprints);
  }
  const sameKey = call.callerKey === undefined || call.callerKey === twin?.callerKey;
  if (
    twin &&
    sameKey &&
    !call.idempotent &&
    twin.state !== "held" &&
    relationTo(twin, call, fingerprints, tx.now) !== "new"
  )
    return { twin };
  return { claimed: await commit(deps, tx, call, { type: "released", owner: deps.random.hex() }) };
}

async function send(deps: GuardDeps, call: ClaimedCall): Promise<void> {
  await deps.leases.during(call.id, call.owner, async () => {
    const given = call.approval === undefined ? undefined : await getApproval(deps.store.db, call.approval);
    // It was approved in time, and for the end of its run. It still goes stale if its record has changed.
    await runFromTheTop(deps, call, given && { ...given, expiresAt: Number.MAX_SAFE_INTEGER });
  });
}

async function answerFromTwin(deps: GuardDeps, id: string, twin: Call): Promise<void> {
  const first = (await settled(deps, twin.id)) ?? twin;
  // It was running, and came to nothing or to a wait of its own.
  if (twin.state !== "answered" && (first.sentAt === undefined || first.outcome === "failed")) return;
  const result = { outcome: outcomeForRepeat(await confirmAgain(deps, first)), repeatOf: first.id };
  await deps.store.write(async (tx) => {
    const call = await findCall(tx, id);
    if (call?.state === "deferred") await commit(deps, tx, call, { type: "discarded", result });
  });
}
