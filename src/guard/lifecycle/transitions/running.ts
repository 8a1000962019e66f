import { extended } from "../../../base/extended.js";
import type { Approval } from "../../../model/approval.js";
import type {
  AnsweredCall,
  ApprovedCall,
  Call,
  ClaimedCall,
  Delivery,
  HeldCall,
  JournaledCall,
  NewCall,
  Question,
  SendResult,
} from "../../../model/call.js";
import { type Share, type Transition, when } from "../effects.js";
import { LEASE_MS } from "../leases.js";
import { canDouble } from "../lost-answer-keys.js";

// The transitions up to a call's answer.

export function claimed(call: NewCall, { owner }: { owner: string }, nowMs: number): Transition<ClaimedCall> {
  return { call: { ...call, state: "claimed", owner, dueAt: nowMs + LEASE_MS } as ClaimedCall, effects: [] };
}

export function held(call: ClaimedCall | ApprovedCall, { approval }: { approval: Approval }): Transition<HeldCall> {
  return {
    call: {
      ...call,
      state: "held",
      outcome: "held",
      approval: approval.id,
      resultPending: true,
      // Held a second time, it no longer depends on the request that began it.
      polled: call.state === "approved" || undefined,
      owner: null,
      dueAt: approval.expiresAt,
    },
    effects: [{ type: "release_locks" }, { type: "audit", entry: "call.held" }, { type: "open_approval", approval }],
  };
}

export function polled(call: HeldCall, _event: object): Transition<HeldCall> {
  return { call: call.polled ? call : { ...call, polled: true }, effects: [] };
}

/** It is due at once, and any live process runs it. */
export function approved(call: HeldCall, _: object, nowMs: number): Transition<ApprovedCall> {
  return {
    call: { ...call, state: "approved", dueAt: nowMs },
    effects: [{ type: "close_approval", status: "approved" }],
  };
}

/** Its implicit run has expired, and it waits on in the successor. */
export function moved(call: HeldCall | ApprovedCall, { run }: { run: string }): Transition<HeldCall | ApprovedCall> {
  return { call: { ...call, run }, effects: [{ type: "move_approval" }] };
}

/** An approved call met an outage before anything left. It is tried again from the top. */
export function postponed(
  call: ApprovedCall | JournaledCall,
  { untilMs }: { untilMs: number },
): Transition<ApprovedCall> {
  const { approval, delivery = "never_left" } = call;
  if (approval === undefined || delivery !== "never_left")
    throw new Error("only an approved call that never left can wait");
  const unsent = { sentAt: undefined, delivery: undefined, upstreamError: undefined, retryAfterMs: undefined };
  const afresh = { refusalUnproved: undefined, reply: undefined, questions: undefined, class: undefined, attempts: [] };
  const claims = { ...call.claims, tried: false };
  return {
    call: {
      ...call,
      ...unsent,
      ...afresh,
      state: "approved",
      outcome: "held",
      approval,
      claims,
      owner: null,
      dueAt: untilMs,
    },
    effects: [{ type: "release_locks" }, { type: "refund" }],
  };
}

export interface Intent {
  shares: readonly Share[];
  /** In shadow mode: the policy would have stopped it. */
  wouldStop: boolean;
}

export function intent(
  call: ClaimedCall | ApprovedCall,
  { shares, wouldStop }: Intent,
  nowMs: number,
): Transition<JournaledCall> {
  if (call.owner === null) throw new Error("nobody has the call's lease");
  return {
    call: extended(call as Call, {
      state: "journaled",
      outcome: call.effect === "read" ? "failed" : "unknown",
      claims: { ...call.claims, tried: null, safe: wouldStop ? false : call.claims.safe },
      sentAt: nowMs,
      dueAt: nowMs + LEASE_MS,
      ...(shares.length > 0 && canDouble(call) && { shares }),
    }) as JournaledCall,
    effects: [
      { type: "spend", shares },
      { type: "audit", entry: "call.journaled" },
    ],
  };
}

export function questionsAnswered(
  call: JournaledCall,
  { questions }: { questions: Question[] },
  nowMs: number,
): Transition<JournaledCall> {
  return { call: { ...call, questions, dueAt: nowMs + LEASE_MS }, effects: [] };
}

/** A SQL write has run in its real transaction, and its COMMIT is next. */
export function committing(
  call: JournaledCall,
  { rehearsal, evidence }: Required<Pick<Call, "rehearsal" | "evidence">>,
  nowMs: number,
): Transition<JournaledCall> {
  return { call: { ...call, rehearsal, evidence, dueAt: nowMs + LEASE_MS }, effects: [] };
}

export type Sent = SendResult & Pick<Call, "attempts" | "class"> & { delivery: Delivery };

export function sent(call: NewCall | JournaledCall, { result }: { result: Sent }): Transition<NewCall | JournaledCall> {
  const claims = { ...call.claims, tried: result.delivery !== "never_left" };
  return { call: extended(call, { ...result, claims }), effects: [] };
}

type Leased = ClaimedCall | ApprovedCall | JournaledCall | AnsweredCall;

export function takenOver(
  call: Leased,
  { owner }: { owner: string },
  nowMs: number,
): Transition<Leased & { owner: string }> {
  // A run of an approved call that died before its intent may have left its locks behind.
  const effects = when(call.state === "approved", { type: "release_locks" });
  return { call: { ...call, owner, dueAt: nowMs + LEASE_MS }, effects };
}

/** Its process died after the intent, so nobody knows whether it left. */
export function sendInDoubt(call: JournaledCall, _event: object): Transition<JournaledCall> {
  return { call: { ...call, delivery: "doubtful" }, effects: [] };
}
