import type { AnsweredCall, Call, EarlyResult } from "../../model/call.js";
import type { Evidence } from "../../model/evidence.js";
import { findCall } from "../../store/calls.js";
import { callsSentSince } from "../../store/calls-sent-since.js";
import { removeMarksOn } from "../../store/marks.js";
import { same } from "../../verify/compare.js";
import { isOtherAccount, isSharedRecord } from "../../verify/other-account.js";
import type { GuardDeps } from "../deps.js";
import { verifyOnce } from "../facts/checks.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { commit } from "../lifecycle/commit.js";
import { outcomeForRepeat } from "../lifecycle/duplicates.js";
import { denial } from "../lifecycle/early-results.js";
import { refusalKeys } from "../lifecycle/lost-answer-keys.js";
import type { CallContext } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/** What a fresh read says of a refused write. `unclear`: its record has changed, in a way that does not look like it. */
type Sighting =
  { is: "absent" | "unclear" | "possible" } | { is: "landed"; call: Call } | { is: "unread"; error: string };

/**
 * A write that was refused can still take effect afterwards. So before it is sent again, its checks are read once more
 * against its own "before". If its effect is there now, the same call is its repeat, and a reworded one is denied once.
 */
export async function lookForLateEffect({ deps, mode }: CallContext, { call, policy }: Draft): Promise<StepResult> {
  if (!policy || policy.denied || mode === "observe") return {};
  const earlier: AnsweredCall[] = [];
  for (const id of new Set([call.retryOf ?? [], call.refusedBefore ?? []].flat())) {
    const found = await findCall(deps.store, id);
    if (found?.state === "answered" && found.resolution === undefined) earlier.push(found);
  }
  const landed = earlier.filter(({ outcome }) => outcome !== "failed");
  for (const first of earlier) {
    const isRetry = first.id === call.retryOf;
    const sinceMs = first.rechecks[0]?.at ?? first.answeredAt ?? 0;
    if (!isRetry && call.createdAt >= sinceMs + first.repeatWindowMs) await forget(deps, first);
    else if (isRetry || first.outcome === "failed") {
      const sighting = await lookFor(deps, first, landed);
      const stop = isRetry ? stopRetry(first, sighting) : stopRewording(first, sighting);
      if (!isRetry && sighting.is === "possible") await forget(deps, first);
      if (stop) return { stop };
    }
  }
  return {};
}

/** `landed` are refused writes whose effect has been found already. One effect must not be credited to two calls. */
async function lookFor(deps: GuardDeps, first: AnsweredCall, landed: Call[]): Promise<Sighting> {
  const checks = await contextFromStoredCall(deps, first, "lookup");
  if ("error" in checks) return { is: "unread", error: checks.error };
  const verification = await verifyOnce(checks, first);
  const { error, effectSeen, metBefore, moved, findings, evidence } = verification;
  if (error !== undefined) return { is: "unread", error };
  const shown = effectSeen && !metBefore;
  if (!shown && !moved) return { is: "absent" };

  // With no finding, a check that needs the upstream's result could not say what the change was.
  const fits = shown || findings.length === 0;
  const doubt = { is: fits || evidence.some(({ cumulative }) => cumulative) ? "possible" : "unclear" } as const;
  const since = await callsSentSince(deps.store, first);
  if (since === undefined) return doubt;
  const older = landed.filter(({ id, rechecks }) => id < first.id && (rechecks[0]?.at ?? 0) >= (first.sentAt ?? 0));
  const others = [...older.toReversed(), ...since].filter((other) => mayHaveChanged(other, first));
  if (others.length > 0) return evidence.every((each) => explains(others, first, each)) ? { is: "absent" } : doubt;
  if (!shown) return fits ? doubt : { is: "absent" };

  const { recheckMs } = checks.entry;
  const call = await deps.store.write(async (tx) => {
    const current = await findCall(tx, first.id);
    if (current?.state !== "answered" || current.outcome !== "failed") return current ?? first;
    return commit(deps, tx, current, { type: "landed_late", verification, recheckMs });
  });
  return { is: "landed", call };
}

function forget({ store }: GuardDeps, first: Call): Promise<void> {
  return store.write((tx) => removeMarksOn(tx, first.id, refusalKeys(first)));
}

function mayHaveChanged(other: Call, first: Call): boolean {
  if (other.effect === "read" || other.outcome === "failed" || other.isolationKey !== first.isolationKey) return false;
  return (
    other.locks.some((lock) => first.locks.includes(lock)) ||
    other.evidence.some(({ record }) => record !== undefined && first.evidence.some((each) => each.record === record))
  );
}

/** Whether the other writes, one after another, account for all that has happened to a record. */
function explains(others: Call[], first: Call, ours: Evidence): boolean {
  const { record, part, before = null, after = null } = ours;
  let state = before;
  for (const other of others) {
    const seen = other.evidence.find((each) => each.record === record && each.part === part);
    if (seen?.before === undefined || seen.after === undefined) continue;
    // The same change to a record of their own would look alike.
    if (isOtherAccount(other, first) && !isSharedRecord(ours, seen)) continue;
    if (!same(state, seen.before)) return false;
    state = seen.after;
  }
  return same(state, after);
}

function stopRetry(first: Call, sighting: Sighting): EarlyResult | undefined {
  if (sighting.is === "absent") return undefined;
  if (sighting.is === "unread") return unreadable(first, sighting.error);
  if (sighting.is === "landed") return { outcome: outcomeForRepeat(sighting.call), repeatOf: first.id };
  return denial(
    "late-effect",
    `The same call (${first.id}) was refused, but its record has changed since, and that may be its effect. ` +
      "Do not send it again in any wording. Read the record, and tell the user.",
  );
}

function stopRewording(first: Call, sighting: Sighting): EarlyResult | undefined {
  if (sighting.is === "absent" || sighting.is === "unclear") return undefined;
  if (sighting.is === "unread") return unreadable(first, sighting.error);
  const news =
    sighting.is === "landed"
      ? "the record now shows its effect"
      : "the record has changed since, and that may be its effect";
  return denial(
    "late-effect",
    `Your earlier ${first.exposedAs} (${first.id}) was refused, but ${news}. ` +
      "Read the record. If you still want another change, send this call again.",
  );
}

function unreadable({ id }: Call, error: string): EarlyResult {
  return { outcome: "failed", why: `Could not check whether ${id}, which was refused, took effect late: ${error}` };
}
