import { instant } from "../../base/clock.js";
import { formatDuration } from "../../base/duration.js";
import { cut } from "../../base/visible.js";
import type { Settings } from "../../config/settings.js";
import type { Call } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import type { ErrorClass, Receipt, RejectionReason } from "../../model/receipt.js";
import { baseUrl } from "../../notifications/views.js";
import { describeFinding } from "../../verify/describe-finding.js";
import { UNTESTED_REFUSAL } from "../lifecycle/outcome.js";

// A message for a model says what happened, whether anything changed, and what to do next.

const MAX_FINDINGS = 10;
const MAX_NAME_LENGTH = 80;

/** What a message needs to know of the proxy's setup. */
export interface Surroundings {
  /** Whether some channel hears of incidents. */
  notifies: boolean;
  whereToDecide: (approval: string) => string;
}

/** Neither the link nor the command decides anything without a person's credential. */
export function whereToDecide(settings: Settings, approval: string): string {
  const link = settings.console.enabled ? `at ${baseUrl(settings)}/approvals/${approval} or ` : "";
  const command = `readback approvals approve ${approval} --config ${JSON.stringify(settings.file)}`;
  return `Tell the user that a person decides it, with their own credential, ${link}in a terminal: ${command}`;
}

export const SENT_BEFORE =
  "If you have sent this call before, that one may have taken effect, so send exactly the same call and do not reword it.";

const ADVICE: Record<ErrorClass, string> = {
  ok: "",
  empty: "",
  not_found: "It names something that does not exist. Look up the right id; the same call will fail again.",
  invalid_arguments: "Correct the arguments; the same call will fail again.",
  precondition_failed: "The record's present state does not allow it. Read the record and decide anew.",
  unauthorized: "This is not permitted. Do not try again; tell the user.",
  rate_limited: "The system is limiting requests. Wait before you try again.",
  unavailable: "The system is unavailable. Try again later, or tell the user.",
  timeout: "It took too long. Try again later, or tell the user.",
  internal: "The system had an error. Try again later, or tell the user.",
};

const REJECTIONS: Record<RejectionReason, string> = {
  refused: "A person refused this call. Nothing was changed. Do not try it again in another form; tell the user.",
  expired: "Nobody approved this call in time. Nothing was changed. Tell the user, or send it again to ask anew.",
  stale:
    "What the approver saw changed before the call could run. Nothing was changed. Read the record again, and send the call again if it is still right.",
  withdrawn: "The request for approval was withdrawn. Nothing was changed. Send the call again if it is still wanted.",
};

/** The text of an outcome that is not a success. `receipt` is the agent's copy, and `why` is fit for it too. */
export function failureText(
  call: Call,
  receipt: Receipt,
  why: string | undefined,
  { notifies, whereToDecide }: Surroundings,
): string[] {
  const reads = call.effect === "read";
  const told = incidentNote(call, notifies);
  switch (receipt.outcome) {
    case "denied":
      return ["Denied. Nothing was sent and nothing was changed.", why ?? "", ...denials(receipt)];
    case "held":
      if (call.state === "approved") {
        return [
          `Approved (${receipt.approval}), and waiting to run. Nothing has been changed yet, so do not report this as done.`,
          "It runs by itself once the system is available. To get its result, send exactly the same call again; that never runs it twice.",
        ];
      }
      return [
        `Held for a person's approval (${receipt.approval}). Nothing has been changed yet, so do not report this as done.`,
        ...enforced(receipt.rules).flatMap(({ then, message }) =>
          (then === "hold" || then === "confirm") && message ? [`- ${message}`] : [],
        ),
        whereToDecide(call.approval ?? ""),
        "It runs by itself once it is approved. To wait for it or get its result, send exactly the same call again; that never runs it twice.",
      ];
    case "rejected":
      return [
        `Rejected. ${REJECTIONS[call.reason ?? "withdrawn"]}`,
        why && call.reason === "refused" ? `Their reason: ${why}` : (why ?? ""),
      ];
    case "failed": {
      // The user has no credential, and `why` says how to get one.
      if (call.class === "unauthorized" && call.attempts.length === 0 && why)
        return ["Failed. Nothing was sent and nothing was changed.", why];
      const fate = reads
        ? "Failed. Nothing was read."
        : call.claims.tried
          ? "Failed. The system refused it, and no change was seen."
          : "Failed. Nothing was sent and nothing was changed.";
      const wait =
        call.retryAfterMs === undefined ? "" : ` It asks for a pause of ${formatDuration(call.retryAfterMs)}.`;
      return [
        call.resolution ? "Failed." : fate,
        why ?? "",
        call.class ? ADVICE[call.class] + wait : "You may try again.",
      ];
    }
    case "mismatch":
      return [
        mismatchOpening(call),
        ...findings(receipt),
        `Do not report this as done. ${mismatchAdvice(call)} ${told}`.trim(),
      ];
    default:
      if (call.state !== "answered") {
        return [
          "Unknown. It is still running, and may or may not take effect. Do not report it as done or as failed.",
          "Send exactly the same call again to get its result; that never runs it twice.",
        ];
      }
      return [
        `Unknown. It may or may not have happened. ${why ?? ""}`,
        `Do not report it as done or as failed. ${unknownAdvice(call)}`,
        call.schedule ? `It is being rechecked. ${told}` : told,
      ];
  }
}

/** What goes with a success, if anything does. */
export function successNotes(call: Call, receipt: Receipt, why: string | undefined): string[] {
  const warnings = enforced(receipt.rules).flatMap(({ then, message, error }) =>
    then === "warn" && message && !error ? [`Warning: ${message}`] : [],
  );
  if (call.outcome === "deferred") {
    return [
      "Deferred. This has not happened yet, so do not report it as done. It will be sent by itself once the whole task has been checked, and dropped if that check fails. Do not send it again; go on with the task.",
      ...enforced(receipt.rules).flatMap(({ then, message }) => (then === "defer" && message ? [message] : [])),
      ...warnings,
    ];
  }
  if (call.resolution === "applied") return ["A person has confirmed that this took effect.", ...warnings];
  if (call.outcome === "unverified") {
    return [
      `Not verified. The system accepted this call, but it was not confirmed by reading. ${why ?? ""} Say so if you report it.`,
      ...findings(receipt),
      ...warnings,
    ];
  }
  if (call.outcome === "verified" && call.delivery !== "accepted") {
    return [
      "Done. The system's own reply was lost or was an error, but the record was read back and shows the change. Do not send it again.",
      ...warnings,
    ];
  }
  return call.outcome === "ok" && call.class === "empty"
    ? ["The read worked and found nothing. This is not an error.", ...warnings]
    : warnings;
}

export function uncheckedNote({ unchecked, outcome }: Call): string | undefined {
  if (!unchecked || outcome !== "verified") return undefined;
  const names = unchecked.slice(0, MAX_FINDINGS).map((name) => JSON.stringify(cut(name, MAX_NAME_LENGTH)));
  const more = unchecked.length > MAX_FINDINGS ? ` and ${unchecked.length - MAX_FINDINGS} more` : "";
  return `Not checked: ${names.join(", ")}${more}. The rest was read back. Do not report the unchecked part as confirmed.`;
}

export function repeatNote({ repeatOf, repeatUntil, unsettled, state, sentAt }: Call, nowMs: number): string {
  const when = unsettled
    ? "only once a person has confirmed that the first did not take effect"
    : state !== "answered"
      ? "only after the first has been answered"
      : repeatUntil !== undefined && repeatUntil > nowMs
        ? `in ${formatDuration(repeatUntil - nowMs)}, at ${instant(repeatUntil)}`
        : "from now on, unless it has the same idempotency key";
  const ran = sentAt === undefined ? "" : `, which ran at ${instant(sentAt)}`;
  return `Not sent again: this repeats ${repeatOf}${ran}. Its answer follows. The same call will count as new ${when}.`;
}

function incidentNote({ incident, resolution }: Call, notifies: boolean): string {
  if (incident === undefined || resolution !== undefined) return "";
  return notifies ? "A person has been told." : `It is recorded as an incident (${incident}). Tell the user.`;
}

function denials({ rules }: Receipt): string[] {
  const all = enforced(rules).filter(({ then }) => then === "deny");
  const real = all.filter(({ error }) => error === undefined);
  if (real.length > 0)
    return real.map(({ id, message }) => `- ${message ?? "The policy does not allow this call."} (${id})`);
  return all.map(({ id, error }) => `- The rule ${id} could not be checked, so the call is refused: ${error}`);
}

function findings(receipt: Receipt): string[] {
  const lines = receipt.findings.slice(0, MAX_FINDINGS).map((finding) => `- ${describeFinding(finding)}`);
  const more = receipt.findings.length - MAX_FINDINGS;
  return more > 0 ? [...lines, `- and ${more} more.`] : lines;
}

function mismatchOpening({ claims, delivery }: Call): string {
  if (claims.persists === false) return "Not confirmed. It was verified at first, but has been undone since:";
  return delivery === "accepted"
    ? "Not confirmed. The system accepted the call, but reading it back shows something else:"
    : "Not confirmed. The call ended in an error, and reading it back shows a change that is not the one asked for:";
}

function unknownAdvice({ idempotent, why, locks, class: kind }: Call): string {
  if (idempotent) return "It is safe to send again.";
  const correctable =
    why === UNTESTED_REFUSAL && locks.length === 0 && (kind === "invalid_arguments" || kind === "not_found");
  return correctable
    ? "Do not send it again: it could take effect twice. Send a corrected call only if the error shows that an argument was wrong."
    : "Do not send it again in any wording: it could take effect twice.";
}

function mismatchAdvice({ unsettled, idempotent }: Call): string {
  if (unsettled) return "Do not send it again in any wording: it may still take effect.";
  return idempotent ? "It is safe to send again." : "Read the record before you do anything more.";
}
