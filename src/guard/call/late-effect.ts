import type { AnsweredCall, Call } from "../../model/call.js";
import type { Evidence } from "../../model/evidence.js";
import { findCall } from "../../store/calls.js";
import { callsSentSince } from "../../store/calls-sent-since.js";
import { same } from "../../verify/compare.js";
import { verifyOnce } from "../facts/checks.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { commit } from "../lifecycle/commit.js";
import { outcomeForRepeat } from "../lifecycle/duplicates.js";
import { denial } from "../lifecycle/early-results.js";
import { sharesOf } from "../lifecycle/shares.js";
import type { CallContext } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/**
 * A write that was refused can still take effect afterwards. So before the same call is sent again, the first one's
 * checks are read once more against its own "before". If its effect is there now, this call is its repeat.
 */
export async function lookForLateEffect({ deps, mode }: CallContext, { call, policy }: Draft): Promise<StepResult> {
  if (call.retryOf === undefined || !policy || policy.denied || mode === "observe") return {};
  const first = await findCall(deps.store, call.retryOf);
  if (first?.state !== "answered" || first.resolution !== undefined) return {};
  const checks = await contextFromStoredCall(deps, first, "lookup");
  if ("error" in checks) return unreadable(first, checks.error);
  const verification = await verifyOnce(checks, first);
  const { error, effectSeen, metBefore, moved, findings, evidence } = verification;
  if (error !== undefined) return unreadable(first, error);
  const landed = effectSeen && !metBefore;
  if (!landed && !moved) return {};

  const others = (await callsSentSince(deps.store, first))?.filter((other) => mayHaveChanged(other, first));
  if (others === undefined) return inDoubt(first);
  if (others.length > 0) return evidence.every((each) => explains(others, each)) ? {} : inDoubt(first);
  // With no finding, a check that needs the upstream's result could not say what the change was.
  if (!landed) return findings.length > 0 ? {} : inDoubt(first);

  const shares = sharesOf(call, policy.assessment.charges);
  const { recheckMs } = checks.entry;
  const found = await deps.store.write(async (tx) => {
    const current = await findCall(tx, first.id);
    if (current?.state !== "answered" || current.outcome !== "failed") return current ?? first;
    return commit(deps, tx, current, { type: "landed_late", verification, recheckMs, shares });
  });
  return { stop: { outcome: outcomeForRepeat(found), repeatOf: first.id } };
}

function mayHaveChanged(other: Call, first: Call): boolean {
  if (other.effect === "read" || other.outcome === "failed" || other.isolationKey !== first.isolationKey) return false;
  return (
    other.locks.some((lock) => first.locks.includes(lock)) ||
    other.evidence.some(({ record }) => record !== undefined && first.evidence.some((each) => each.record === record))
  );
}

/** Whether the other writes, one after another, account for all that has happened to a record. */
function explains(others: Call[], { record, part, before = null, after = null }: Evidence): boolean {
  let state = before;
  for (const other of others) {
    const seen = other.evidence.find((each) => each.record === record && each.part === part);
    if (seen?.before === undefined || seen.after === undefined) continue;
    if (!same(state, seen.before)) return false;
    state = seen.after;
  }
  return same(state, after);
}

function unreadable({ id }: AnsweredCall, error: string): StepResult {
  return {
    stop: { outcome: "failed", why: `Could not check whether ${id}, the same call, took effect late: ${error}` },
  };
}

function inDoubt({ id }: AnsweredCall): StepResult {
  const message =
    `The same call (${id}) was refused, but its record has changed since, and that may be its effect. ` +
    "Do not send it again in any wording. Read the record, and tell the user.";
  return { stop: denial("late-effect", message) };
}
