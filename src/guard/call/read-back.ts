import { type Clock, sleep } from "../../base/clock.js";
import type { Call } from "../../model/call.js";
import type { Verification } from "../../verify/verify-write.js";
import { type CheckContext, verifyOnce } from "../facts/checks.js";

const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 1000;

/**
 * Reads until the system agrees or `settle` has passed. A refusal is given the same time, because servers apply a write
 * and then throw. Undefined if the write never left.
 */
export async function readBack(clock: Clock, checks: CheckContext, call: Call): Promise<Verification | undefined> {
  if (call.delivery === "never_left") return undefined;
  const settledAt = clock.now() + checks.entry.settleMs;
  let verification = await verifyOnce(checks, call);
  for (let pauseMs = FIRST_PAUSE_MS; worthWaiting(verification); pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
    // A read that the deadline cuts short would turn what is known into `unknown`.
    const leftMs = Math.min(settledAt, checks.facts.scope.deadline.untilMs - MAX_PAUSE_MS) - clock.now();
    if (leftMs <= 0) break;
    await sleep(clock, Math.min(pauseMs, leftMs));
    verification = await verifyOnce(checks, call);
  }
  return verification;
}

function worthWaiting({ error, findings, committed }: Verification): boolean {
  return error !== undefined || (findings.length > 0 && !committed);
}
