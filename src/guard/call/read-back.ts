import { type Clock, sleep } from "../../base/clock.js";
import type { Json } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import { resultValue } from "../../upstream/result.js";
import { verifyWrite, type Verification } from "../../verify/verify-write.js";
import type { Reading } from "../facts/loader.js";
import { outcomeOf } from "../lifecycle/outcome.js";

const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 1000;

/** What checks see as `result`: nothing unless the upstream accepted the write. */
export function resultOf({ delivery, reply }: Call): Json | undefined {
  return delivery === "accepted" && reply ? resultValue(reply) : undefined;
}

/** One fresh read of a write's records. */
export function readOnce(call: Call, entry: ToolEntry, names: Names, reading: Reading): Promise<Verification> {
  return reading.with((context) => verifyWrite(entry, names, context, call.evidence), { result: resultOf(call) });
}

/**
 * Reads until the system agrees or `settle` has passed, and gives the call its outcome. A refusal is given the same
 * time, because servers apply a write and then throw.
 */
export async function readBack(
  clock: Clock,
  call: Call,
  entry: ToolEntry,
  names: Names,
  reading: Reading,
): Promise<void> {
  if (call.delivery === "never_left") {
    call.outcome = "failed";
    call.claims = { ...call.claims, changed: false };
    return;
  }
  const settledAt = clock.now() + entry.settleMs;
  let verification = await readOnce(call, entry, names, reading);
  for (let pauseMs = FIRST_PAUSE_MS; worthWaiting(verification); pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
    // A read that the deadline cuts short would turn what is known into `unknown`.
    const leftMs = Math.min(settledAt, reading.from.untilMs - MAX_PAUSE_MS) - clock.now();
    if (leftMs <= 0) break;
    await sleep(clock, Math.min(pauseMs, leftMs));
    verification = await readOnce(call, entry, names, reading);
  }
  applyJudgement(call, verification);
}

function worthWaiting({ error, findings }: Verification): boolean {
  return error !== undefined || findings.length > 0;
}

export function applyJudgement(call: Call, verification: Verification): void {
  const { outcome, unsettled, changed } = outcomeOf(call.delivery ?? "doubtful", call.idempotent, verification);
  const read = verification.error === undefined && verification.judged > 0;
  const spared =
    !verification.findings.some(({ kind }) => kind === "extra_effect") && verification.otherChanges.length === 0;
  const safe = call.claims.safe !== false && (read && outcome !== "unknown" ? spared : null);
  call.outcome = outcome;
  call.evidence = verification.evidence;
  call.findings = outcome === "mismatch" || outcome === "unknown" ? verification.findings : [];
  call.otherChanges = verification.otherChanges;
  call.claims = { ...call.claims, tried: changed || call.claims.tried, changed, safe };
  if (unsettled) call.unsettled = true;
  else delete call.unsettled;

  if (verification.error !== undefined) call.why = `The record could not be read afterwards: ${verification.error}`;
  else if (outcome !== "unknown" && outcome !== "unverified") delete call.why;
  else if (verification.effectSeen)
    call.why = "The record was already as wanted beforehand, so reading it proves nothing.";
  else if (verification.findings.length > 0)
    call.why = "The record does not show it yet, but the request may still land.";
  else if (verification.moved) call.why = "The record has changed, and no check can tell whether this call changed it.";
  else call.why = "No check can read this change back.";
}
