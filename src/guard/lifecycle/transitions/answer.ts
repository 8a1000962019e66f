import { extended } from "../../../base/extended.js";
import {
  type AnsweredCall,
  type ApprovedCall,
  type Call,
  type ClaimedCall,
  type EarlyResult,
  type HeldCall,
  type JournaledCall,
  mayLandLate,
  type NewCall,
} from "../../../model/call.js";
import { enforced } from "../../../model/receipt.js";
import type { Verification } from "../../../verify/verify-write.js";
import { opensWindow } from "../duplicates.js";
import { type Transition, when } from "../effects.js";
import { canDouble } from "../lost-answer-keys.js";
import { statusAfter } from "../outcome.js";
import { scheduled, scheduleFor } from "../schedule.js";
import { effectsOfOutcome } from "./follow-up.js";

// The transitions that give a call its answer.

type Answer = Transition<AnsweredCall>;
type Status = Partial<Omit<AnsweredCall, "state">>;

/** A call that was never claimed: a plain read, a repeat or a refusal. Nothing can repeat it, and it has no lock. */
export function logged(call: NewCall, { result }: { result?: EarlyResult | undefined }, nowMs: number): Answer {
  const status =
    result ??
    statusOfRead(
      call,
      !enforced(call.rules).some(({ then }) => then === "deny" || then === "hold" || then === "confirm"),
    );
  const unkeyed =
    call.fingerprint === undefined ? call : { ...call, fingerprint: undefined, callerKey: undefined, locks: [] };
  return { call: answered(unkeyed, status, nowMs), effects: [] };
}

export interface Rejection {
  reason: "refused" | "expired" | "withdrawn";
  why?: string | undefined;
  /** Its caller left before hearing of the hold. */
  dropped?: true;
}

export function rejected(call: HeldCall, { reason, why, dropped }: Rejection, nowMs: number): Answer {
  const status = { reason, why, dropped, resultPending: dropped ? undefined : call.resultPending, dueAt: null };
  return {
    call: answered(call, { outcome: "rejected", ...status }, nowMs),
    effects: [
      { type: "close_approval", status: reason },
      { type: "audit", entry: "call.answered" },
    ],
  };
}

export function stopped(
  call: ClaimedCall | ApprovedCall | JournaledCall,
  { result }: { result: EarlyResult },
  nowMs: number,
): Answer {
  return conclude(call, { ...result, claims: { ...call.claims, tried: false } }, [], nowMs);
}

/** A SQL write did something other than in its rehearsal. It was never committed, so it counts as never sent. */
export function rolledBack(call: JournaledCall, _: object, nowMs: number): Answer {
  const why = "Its rows were no longer as they were in its rehearsal.";
  const unsent = { sentAt: undefined, delivery: undefined, upstreamError: undefined, class: undefined };
  const claims = { ...call.claims, tried: false };
  const answer = conclude(call, { outcome: "rejected", reason: "stale", why, claims, ...unsent }, [], nowMs);
  return { call: answer.call, effects: [{ type: "refund" }, ...answer.effects] };
}

/** Its process died, and it changed nothing. */
export function abandoned(call: ClaimedCall | JournaledCall, _: object, nowMs: number): Answer {
  const dropped = call.approval === undefined || undefined;
  return conclude(call, { outcome: "failed", why: "The proxy stopped before it was done.", dropped }, [], nowMs);
}

/** A read that a hold or a limit touched. */
export function readReturned(call: JournaledCall, _: object, nowMs: number): Answer {
  return conclude(call, statusOfRead(call, call.claims.safe !== false), [], nowMs);
}

export interface ReadBack {
  /** Undefined if the write never left, so that there was nothing to read. */
  verification: Verification | undefined;
  recheckMs: readonly number[];
  /** A trial's baseline. Nothing keeps its agent from writing again, and if that works it fixes this write. */
  observed?: boolean;
}

export function readBack(call: JournaledCall, { verification, recheckMs, observed }: ReadBack, nowMs: number): Answer {
  if (!verification)
    return conclude(call, { outcome: "failed", claims: { ...call.claims, changed: false } }, [], nowMs);
  const status = statusAfter(call, verification);
  if (observed) return conclude(call, { ...status, unsettled: undefined }, [], nowMs);
  const answer = conclude(call, status, recheckMs, nowMs);
  // No attempt is on record only if its process died, and its client's connection with it.
  const unheard = call.attempts.length === 0 && call.approval === undefined && canDouble(call);
  const notes = [
    ...when(unheard, { type: "note_lost_answer" }),
    ...when(call.refusalUnproved && mayLandLate(answer.call), { type: "note_refusal" }),
  ];
  return { call: answer.call, effects: [...answer.effects, ...notes] };
}

/** The process that sent the write lost its lease, and now knows more than the one that took over. */
export function lateResult(theirs: JournaledCall | AnsweredCall, { own }: { own: Answer }): Answer {
  return { call: { ...own.call, incident: theirs.incident }, effects: own.effects };
}

function statusOfRead({ delivery, claims }: Call, allowed: boolean): Status {
  return { outcome: delivery === "accepted" ? "ok" : "failed", claims: { ...claims, safe: allowed } };
}

function answered(call: Call, status: Status, nowMs: number): AnsweredCall {
  const claims = status.claims ?? call.claims;
  return extended(call, {
    ...status,
    state: "answered",
    answeredAt: nowMs,
    owner: null,
    // A denial is evidence too: the policy did not pass.
    claims: status.outcome === "denied" ? { ...claims, safe: false } : claims,
  }) as Call as AnsweredCall;
}

function conclude(running: Call, status: Status, recheckMs: readonly number[], nowMs: number): Answer {
  const ended = answered(running, status, nowMs);
  const call: AnsweredCall = extended(ended, {
    ...scheduled(scheduleFor(ended, recheckMs, nowMs)),
    repeatUntil: opensWindow(ended) && !ended.resultPending ? nowMs + ended.repeatWindowMs : undefined,
    resultPending: ended.dropped ? undefined : ended.resultPending,
  });
  const { outcome, reason = "withdrawn", approval } = call;
  return {
    call,
    effects: [
      ...when(outcome === "rejected" && approval, { type: "close_approval", status: reason }),
      ...effectsOfOutcome(call),
      { type: "audit", entry: "call.answered" },
    ],
  };
}
