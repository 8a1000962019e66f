import type { Json } from "../base/json.js";

export const OUTCOMES = [
  "ok",
  "verified",
  "unverified",
  "denied",
  "held",
  "deferred",
  "rejected",
  "failed",
  "mismatch",
  "unknown",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ERROR_CLASSES = [
  "ok",
  "empty",
  "not_found",
  "invalid_arguments",
  "precondition_failed",
  "unauthorized",
  "rate_limited",
  "unavailable",
  "timeout",
  "internal",
] as const;
export type ErrorClass = (typeof ERROR_CLASSES)[number];

export type Effect = "read" | "write" | "irreversible";
export type Action = "deny" | "hold" | "confirm" | "defer" | "auto_approve" | "warn";
export type RejectionReason = "refused" | "expired" | "stale" | "withdrawn";
export type Resolution = "applied" | "not_applied" | "accepted";

export type Identity = { id: string; roles: readonly string[] };

/** The roles that may read calls, runs and incidents. */
export const READERS = ["approver", "auditor"] as const;

/** One way in which the system of record disagrees with a write. */
export type Finding = {
  kind: "wrong_value" | "extra_effect" | "missing_effect";
  /** The lookup that was read, such as `desk.ticket("17")`. */
  record?: string;
  /** The field, dotted; empty for the record as a whole. */
  path: string;
  expected?: Json;
  actual?: Json;
  /** For what a pair of values cannot say, such as a `require` that does not hold. It quotes no value of the record. */
  message?: string;
};

/** A rule or limit that matched a call, or that could not be evaluated. */
export type RuleHit = {
  id: string;
  then: Action;
  /** It was recorded and not enforced. */
  mode?: "shadow";
  message?: string;
  error?: string;
  approvers?: string[];
  quorum?: number;
};

export type Claims = { tried: boolean | null; changed: boolean | null; safe: boolean | null; persists: boolean | null };

export type Receipt = {
  id: string;
  run: string;
  /** On whose behalf the call was made. */
  user: string;
  tool: string;
  outcome: Outcome;
  attempts: number;
  class?: ErrorClass;
  reason?: RejectionReason;
  claims: Claims;
  findings: Finding[];
  rules: RuleHit[];
  /** The hash of the files that judged it. */
  rulebook: string;
  /** Fields that changed besides the expected ones, where the check has no `may_change`. */
  other_changes?: string[];
  /** Arguments, dotted, that no check read. The outcome says nothing about them. */
  unchecked?: string[];
  /** Why a write is `unverified`. */
  why?: string;
  approval?: string;
  incident?: string;
  repeat_of?: string;
  /** The write that this call takes back, and the approver who asked for that. */
  undo_of?: string;
  asked_by?: string;
  undone_by?: string;
  mode?: "shadow";
};

export const RECEIPT_KEY = "readback/receipt";
export const IDEMPOTENCY_KEY = "readback/idempotency-key";
/** Where a note on a success goes in `structuredContent`. */
export const NOTE_KEY = "_readback";

export function isSuccess(outcome: Outcome): boolean {
  return outcome === "ok" || outcome === "verified" || outcome === "unverified";
}

/** The hits that count: a shadow rule stops nothing, lifts nothing and says nothing to the agent. */
export function enforced<Hit extends Pick<RuleHit, "mode">>(hits: readonly Hit[]): Hit[] {
  return hits.filter(({ mode }) => mode === undefined);
}
