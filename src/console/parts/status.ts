import type { ApprovalStatus } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { IncidentKind } from "../../model/incident.js";
import type { Action, Outcome } from "../../model/receipt.js";
import { type Html, html } from "../html.js";
import { type Icon, icon } from "./icons.js";

export type Tone = "good" | "bad" | "wait" | "info" | "stop" | "plain";

/** A status always has a label and an icon, not only a colour. */
export type Status = { label: string; tone: Tone; icon: Icon };

export const status = (label: string, tone: Tone, sign: Icon): Status => ({ label, tone, icon: sign });

export const OUTCOME: Record<Outcome, Status> = {
  ok: status("ok", "plain", "check"),
  verified: status("verified", "good", "check"),
  unverified: status("unverified", "info", "dash"),
  denied: status("denied", "stop", "ban"),
  held: status("held", "wait", "clock"),
  deferred: status("deferred", "wait", "clock"),
  rejected: status("rejected", "stop", "cross"),
  failed: status("failed", "wait", "cross"),
  mismatch: status("mismatch", "bad", "alert"),
  unknown: status("unknown", "bad", "question"),
};

export const APPROVAL: Record<ApprovalStatus, Status> = {
  pending: status("waiting", "wait", "clock"),
  approved: status("approved", "good", "check"),
  refused: status("rejected", "stop", "cross"),
  expired: status("expired", "plain", "clock"),
  stale: status("stale", "plain", "repeat"),
  withdrawn: status("withdrawn", "plain", "dash"),
};

export const INCIDENT: Record<IncidentKind, Status> = {
  mismatch: OUTCOME.mismatch,
  unknown: OUTCOME.unknown,
  not_run: status("approved, not run", "bad", "clock"),
  recheck_failed: status("recheck failed", "bad", "repeat"),
  run_failed: status("run failed", "bad", "cross"),
  drift: status("drift", "wait", "alert"),
};

export const RUN = {
  open: status("open", "info", "clock"),
  passed: status("passed", "good", "check"),
  failed: status("failed", "bad", "cross"),
};

export const RULE: Record<Action, Status> = {
  deny: status("deny", "stop", "ban"),
  hold: status("hold", "wait", "clock"),
  confirm: status("confirm", "wait", "clock"),
  defer: status("defer", "wait", "clock"),
  auto_approve: status("auto-approve", "good", "check"),
  warn: status("warn", "info", "alert"),
};

export const isRunning = ({ state }: Call): boolean => state !== "answered" && state !== "held" && state !== "deferred";

/** A running call's stored outcome is only what would be true if nothing more happened. */
export function statusOf(call: Call): Status {
  return isRunning(call) ? status("running", "info", "spinner") : OUTCOME[call.outcome];
}

export function badge({ label, tone, icon: sign }: Status): Html {
  return html`<span class="badge ${tone}">${icon(sign)}${label}</span>`;
}

/** The icon alone, for use beside text that says the same. */
export function mark({ tone, icon: sign }: Omit<Status, "label">): Html {
  return html`<span class="mark ${tone}">${icon(sign)}</span>`;
}
