import { sleep } from "../../base/clock.js";
import { extended } from "../../base/extended.js";
import { sha256 } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Call } from "../../model/call.js";
import { findCall, saveCall } from "../../store/calls.js";
import { releaseLocks } from "../../store/locks.js";
import { addMarks, markedCalls, removeMarks } from "../../store/marks.js";
import { getApproval } from "../../store/queries.js";
import { refund } from "../../store/spends.js";
import type { Tx } from "../../store/transaction.js";
import { hasPostconditions } from "../../verify/recheck.js";
import { replacesUnread, subjectsOf, supersede } from "../../verify/supersede.js";
import { closeApproval } from "../approvals/request.js";
import { finalClaims } from "../call/context.js";
import type { GuardDeps } from "../deps.js";
import { auditCall, noteAnswer } from "./audit.js";
import { opensWindow } from "./duplicates.js";
import { syncIncident, incidentKindFor } from "./incidents.js";
import { scheduleFor } from "./schedule.js";

const TRIES = 3;
const RETRY_MS = 200;

/**
 * Stores a call's outcome with all that follows from it. If the store will not take it, the outcome is returned all
 * the same, since it is true; the lease then runs out and the call is settled from its intent.
 */
export async function conclude(deps: GuardDeps, call: Call, recheckMs: readonly number[]): Promise<Call> {
  for (let tried = 1; ; tried++) {
    try {
      const stored = await deps.store.write((tx) => storeOutcome(deps, tx, call, recheckMs));
      deps.wakeups.wake(call.id);
      return stored;
    } catch (error) {
      if (tried === TRIES) {
        deps.log.error({ call: call.id, error: messageOf(error) }, "could not store the outcome of a call");
        return call;
      }
      await sleep(deps.clock, RETRY_MS);
    }
  }
}

async function storeOutcome(deps: GuardDeps, tx: Tx, running: Call, recheckMs: readonly number[]): Promise<Call> {
  const call: Call = extended(running, { state: "answered", answeredAt: tx.now, owner: null });
  call.claims = finalClaims(call);
  plan(call, scheduleFor(call, recheckMs, tx.now));
  if (opensWindow(call) && !call.resultPending) call.repeatUntil = tx.now + call.repeatWindowMs;
  if (call.dropped) delete call.resultPending;

  if (!(await saveCall(tx, call, running.owner ?? ""))) {
    // The lease has passed to another. What we saw replaces only a guess that nobody has acted on.
    const theirs = await findCall(tx, call.id);
    if (theirs?.outcome !== "unknown" || theirs.resolution !== undefined || !isFirstHand(call)) return theirs ?? call;
    if (theirs.incident !== undefined) call.incident = theirs.incident;
    await saveCall(tx, call);
  }
  if (call.outcome === "rejected" && call.reason && call.approval) {
    const approval = await getApproval(tx.db, call.approval);
    if (approval) await closeApproval(deps, tx, approval, call.reason);
  }
  await followUp(deps, tx, call);
  if (call.incident !== undefined) await saveCall(tx, call);
  noteAnswer(tx, call);
  return call;
}

/** Whether this process journaled the call, and so knows if it left and what the upstream said. */
function isFirstHand({ sentAt, delivery, attempts }: Call): boolean {
  return sentAt !== undefined && (delivery !== "doubtful" || attempts.length > 0);
}

export function plan(call: Call, schedule: number[]): void {
  call.dueAt = schedule[0] ?? null;
  if (schedule.length > 0) call.schedule = schedule;
  else delete call.schedule;
}

/** What a new outcome means for locks, limits, earlier writes and incidents. It may set `call.incident`. */
export async function followUp(deps: GuardDeps, tx: Tx, call: Call): Promise<void> {
  if (!call.unsettled && call.locks.length > 0) await releaseLocks(tx, call.id);
  if (call.outcome === "failed" && (call.effect !== "read" || !call.claims.tried)) await refund(tx, call.id);
  if (call.sentAt !== undefined && call.outcome !== "failed" && !call.unsettled) {
    const subjects = subjectsOf(call.evidence).map((subject) => sha256(`${call.isolationKey} ${subject}`));
    if (call.rechecks.length > 0 || call.incident !== undefined) await removeMarks(tx, call.id);
    if (call.outcome === "verified") await supersedeEarlier(deps, tx, call, subjects);
    if (matters(call)) await addMarks(tx, call.id, subjects);
  }
  await syncIncident(deps, tx, call);
}

async function supersedeEarlier(deps: GuardDeps, tx: Tx, later: Call, subjects: string[]): Promise<void> {
  for (const id of await markedCalls(tx, subjects)) {
    const call = await findCall(tx, id);
    // A write that a recheck finds late may be older than the others on its record.
    if (!call || call.undecryptable || (call.sentAt ?? 0) > (later.sentAt ?? 0)) continue;
    const { evidence, touched, overwritten, mended } = supersede(call.evidence, later.evidence, later.id);
    const replaced = call.idempotent && call.outcome === "unknown" && replacesUnread(call.evidence, later.evidence);
    if (!touched && !replaced) continue;
    call.evidence = evidence;
    const troubled = incidentKindFor(call) !== undefined;
    if (overwritten) delete call.repeatUntil;
    if (overwritten) call.overwritten = true;
    call.supersededBy = later.id;
    if (troubled && (call.outcome === "verified" ? !hasPostconditions(evidence) : mended || replaced)) {
      call.fixedByLaterWrite = true;
      await syncIncident(deps, tx, call);
      auditCall(tx, "call.changed", call);
    }
    if (!matters(call)) {
      if (call.owner === null) plan(call, []);
      await removeMarks(tx, id);
    }
    await saveCall(tx, call);
  }
}

/** Whether a later write could still supersede or mend something of this one. */
function matters(call: Call): boolean {
  return hasPostconditions(call.evidence) || incidentKindFor(call) !== undefined;
}
