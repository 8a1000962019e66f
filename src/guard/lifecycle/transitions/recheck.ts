import type { AnsweredCall, Recheck } from "../../../model/call.js";
import type { Finding } from "../../../model/receipt.js";
import { covered } from "../../../verify/paths.js";
import { withDrift } from "../../../verify/undo/footprint.js";
import type { Verification } from "../../../verify/verify-write.js";
import { opensWindow } from "../duplicates.js";
import { type Transition, when } from "../effects.js";
import { MAX_UNREADABLE, unreadableStreak } from "../incident-kind.js";
import { statusAfter } from "../outcome.js";
import { scheduled, scheduleFor } from "../schedule.js";
import { effectsOfOutcome } from "./follow-up.js";

const AFTER_RACE_MS = 1000;
const AFTER_UNREADABLE_MS = 30_000;
const RECHECKS_KEPT = 20;

/** `scheduled`: its turn has come. `final`: its run is finishing. `early`: the agent wants to know. */
export type RecheckTrigger = "scheduled" | "final" | "early";

/**
 * All checks again, only the postconditions, or a failure to read. Undefined if there was nothing left to test.
 * `partial` says that a later write has changed some of what should last, which therefore cannot be tested.
 */
export type RecheckReading =
  { verification: Verification } | { lapses: Finding[]; partial?: boolean } | { error: string } | undefined;

export interface Rechecked {
  trigger: RecheckTrigger;
  reading: RecheckReading;
  /** Another write to the record was running or has just ended, so what was read may be its work. */
  raced: boolean;
  recheckMs: readonly number[];
}

export function rechecked(
  stored: AnsweredCall,
  { trigger, reading, raced, recheckMs }: Rechecked,
  nowMs: number,
): Transition<AnsweredCall> {
  const isScheduled = trigger === "scheduled";
  const due = stored.schedule?.filter((at) => !isScheduled || at > nowMs) ?? [];
  const was = isScheduled ? { ...stored, owner: null } : stored;
  if (raced)
    return { call: { ...was, ...scheduled(isScheduled ? [nowMs + AFTER_RACE_MS, ...due] : due) }, effects: [] };
  if (reading === undefined) return { call: { ...was, ...scheduled([]) }, effects: [] };

  const { read, entry } = apply(was, reading, due.length === 0 && trigger !== "early");
  const noted = { ...read, rechecks: [...read.rechecks, { at: nowMs, ...entry }].slice(-RECHECKS_KEPT) };
  const retry = "error" in reading && isScheduled && unreadableStreak(noted) < MAX_UNREADABLE;
  const remaining = retry ? [nowMs + AFTER_UNREADABLE_MS, ...due].sort((a, b) => a - b) : due;
  const confirmed = noted.outcome !== was.outcome && noted.outcome !== "mismatch";
  const settled = was.unsettled && !noted.unsettled && opensWindow(noted);
  const call: AnsweredCall = {
    ...noted,
    ...scheduled(confirmed ? scheduleFor(noted, recheckMs, nowMs) : remaining),
    repeatUntil: noted.outcome === "failed" ? undefined : settled ? nowMs + noted.repeatWindowMs : noted.repeatUntil,
  };
  const changed = call.outcome !== was.outcome || call.claims.persists !== was.claims.persists;
  return { call, effects: [...effectsOfOutcome(call), ...when(changed, { type: "audit", entry: "call.changed" })] };
}

export interface LandedLate {
  verification: Verification;
  recheckMs: readonly number[];
}

/** A write that had failed shows its effect. It takes its shares of the limits back, and has repeats from now on. */
export function landedLate(
  failed: AnsweredCall,
  { verification, recheckMs }: LandedLate,
  nowMs: number,
): Transition<AnsweredCall> {
  const event = { trigger: "early", reading: { verification }, raced: false, recheckMs } as const;
  const { call, effects } = rechecked(failed, event, nowMs);
  return {
    call: { ...call, repeatUntil: nowMs + call.repeatWindowMs },
    effects: [{ type: "spend", shares: call.shares ?? [] }, ...effects, { type: "note_refusal" }],
  };
}

function apply(
  call: AnsweredCall,
  reading: NonNullable<RecheckReading>,
  last: boolean,
): { read: AnsweredCall; entry: Omit<Recheck, "at"> } {
  if ("error" in reading) return { read: call, entry: { result: "unreadable", findings: [], error: reading.error } };
  if ("lapses" in reading) {
    const { lapses } = reading;
    return {
      read: withLapses(call, lapses, last && !reading.partial),
      entry: { result: lapses.length > 0 ? "disagreed" : "agreed", findings: lapses },
    };
  }
  const read = withVerification(call, reading.verification);
  const agreed = read.outcome !== "unknown" && read.outcome !== "mismatch";
  return { read, entry: { result: agreed ? "agreed" : "disagreed", findings: read.findings } };
}

function withVerification(call: AnsweredCall, verification: Verification): AnsweredCall {
  // Once the lock is gone, other fields change for other reasons.
  const ours = ({ kind, path }: Finding): boolean =>
    kind !== "extra_effect" || call.unsettled === true || call.findings.some((finding) => finding.path === path);
  const status = statusAfter(call, {
    ...verification,
    evidence: withDrift(call.evidence, verification.evidence),
    findings: verification.findings.filter(ours),
    otherChanges: call.unsettled ? verification.otherChanges : (call.otherChanges ?? []),
  });
  // Only its effect, or a refusal that left no trace, shows that nothing is still on its way.
  const mayLand = status.unsettled || (status.outcome === "mismatch" && !status.claims.changed);
  return { ...call, ...status, unsettled: (call.unsettled && mayLand && !verification.committed) || undefined };
}

function withLapses(call: AnsweredCall, lapses: Finding[], last: boolean): AnsweredCall {
  const { claims } = call;
  if (call.outcome !== "mismatch") {
    const persists = lapses.length > 0 ? false : last ? (claims.persists ?? true) : claims.persists;
    return { ...call, findings: lapses, claims: { ...claims, persists } };
  }
  const tested = call.evidence.flatMap(({ lasting }) =>
    lasting.flatMap((each) => (each.kind === "field" ? [each.path] : [])),
  );
  if (lapses.length > 0 || !call.findings.every(({ path }) => covered(tested, path))) return call;
  return { ...call, outcome: "verified", findings: [], claims: { ...claims, changed: true } };
}
