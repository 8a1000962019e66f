import type { Turn } from "../../base/keyed-queue.js";
import { Refusal } from "../../base/refusal.js";
import type { ApprovedCall, Call, ClaimedCall, NewCall } from "../../model/call.js";
import { findCall, latestCall, latestWithFingerprint, type Fingerprints, type Reader } from "../../store/calls.js";
import { holdersOf, insertLocks } from "../../store/locks.js";
import { markedIds } from "../../store/marks.js";
import { isOpen } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { matchingFingerprints } from "../facts/call-keys.js";
import { commit } from "../lifecycle/commit.js";
import { type Relation, relationTo, retryOf } from "../lifecycle/duplicates.js";
import { denial } from "../lifecycle/early-results.js";
import { refusalKeys } from "../lifecycle/lost-answer-keys.js";
import { withDetails } from "../lifecycle/transition.js";
import { admit } from "./admit.js";
import type { CallContext } from "./context.js";
import { logUnclaimedCall } from "./log-unclaimed.js";
import { claimUndo } from "./undo.js";
import { answerDuplicate } from "./wait.js";

/** A stored call whose lease this process has, with its place in the queue for its locks. */
export interface Claim<Leased = ClaimedCall | ApprovedCall> {
  call: Leased;
  turn: Turn;
  locked: boolean;
}

type Duplicate = { relation: Exclude<Relation, "new">; earlier: Call };

/** Each costs the call a read of its record. */
const MAX_REFUSALS_READ = 5;

const KEY_REUSED = denial("idempotency-key", "This idempotency key was used for another call. Use a new key.");

/** Enters the call in the store, unless an identical one is there already: then that one answers it. */
export async function claimOrRepeat(
  context: CallContext,
  call: NewCall,
): Promise<Claim<ClaimedCall> | { answer: Call }> {
  const { deps } = context;
  await deps.lockUpdater.ready(deps);
  for (;;) {
    const admitted = await admit(context, call);
    // "Nothing was sent" would be untrue of a call whose twin has run, so that one is answered however busy it is.
    if ("outcome" in admitted && !(await hasTwin(deps, call)))
      return { answer: await logUnclaimedCall(context, call, admitted) };
    const turn = "outcome" in admitted ? deps.lockQueue.join(call.locks[0]) : admitted;
    const owner = deps.random.hex();
    // The reads that came before it are stored before it.
    void deps.batch.flush();
    const found = await deps.store
      .write((tx) => claim(context, tx, call, owner, turn))
      .catch((error: unknown) => {
        turn.leave();
        throw error;
      });
    if ("call" in found) return found;
    turn.leave();
    const answer = await (found.relation === "clash"
      ? logUnclaimedCall(context, call, KEY_REUSED)
      : answerDuplicate(context, call, found.earlier, found.relation));
    // There is none if the earlier call was dropped unsent, and then this one takes its place.
    if (answer) return { answer };
  }
}

async function claim(
  context: CallContext,
  tx: Tx,
  call: NewCall,
  owner: string,
  turn: Turn,
): Promise<Claim<ClaimedCall> | Duplicate> {
  const { deps } = context;
  if (context.undo) return { call: await claimUndo(context, tx, call, owner), turn, locked: false };
  const fingerprints = matchingFingerprints(deps, call);
  // After a reload, `acquireLocks` has to add the keys of the new adapter.
  const canLock = turn.ready === undefined && call.rulebook === deps.registry.rulebook.hash;
  await tx.lock(twinLocks(call, fingerprints));
  const [open, earlier, holders, refused] = await Promise.all([
    isOpen(tx, call.run),
    latestTwin(tx, call, fingerprints),
    holdersOf(tx, canLock ? call.locks : []),
    markedIds(tx, refusalKeys(call)),
  ]);
  if (!open) throw new Refusal("conflict", "Its run has finished.");
  const relation = relationTo(earlier, call, fingerprints, tx.now);
  if (earlier && relation !== "new") {
    if (relation === "own" && earlier.state === "held") await commit(deps, tx, earlier, { type: "polled" });
    return { relation, earlier };
  }
  const first = retryOf(earlier, call, fingerprints, tx.now);
  const refusals = {
    ...(first !== undefined && { retryOf: first }),
    ...(refused.length > 0 && { refusedBefore: refused.slice(0, MAX_REFUSALS_READ) }),
  };
  const claimed = await commit(deps, tx, withDetails(call, refusals), { type: "claimed", owner });
  const locked = canLock && holders.length === 0;
  if (locked) await insertLocks(tx, call.id, call.locks);
  return { call: claimed, turn, locked };
}

/** Calls that could be taken for each other share one of these. */
export function twinLocks({ callerKey }: Call, fingerprints: Fingerprints): string[] {
  return [...fingerprints, ...(callerKey === undefined ? [] : [callerKey])].map((key) => `twin:${key}`);
}

async function hasTwin(deps: GuardDeps, call: NewCall): Promise<boolean> {
  const { store } = deps;
  const fingerprints = matchingFingerprints(deps, call);
  return relationTo(await latestTwin(store, call, fingerprints), call, fingerprints, store.now()) !== "new";
}

function latestTwin(reader: Reader, { callerKey }: Call, fingerprints: Fingerprints): Promise<Call | undefined> {
  return callerKey === undefined ? latestWithFingerprint(reader, fingerprints) : latestWithKey(reader, callerKey);
}

async function latestWithKey(tx: Reader, callerKey: string): Promise<Call | undefined> {
  const latest = await latestCall(tx, "caller_key", callerKey);
  // A retry that ended unsent must not hide the write that it retried.
  if (latest?.retryOf === undefined || latest.state !== "answered" || latest.sentAt !== undefined) return latest;
  return latest.resultPending || latest.repeatUntil !== undefined ? latest : findCall(tx, latest.retryOf);
}
