import { messageOf } from "../../base/problem.js";
import type { ApprovedCall, Call, ClaimedCall, EarlyResult, JournaledCall, NewCall } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import { commitOutcome, type OutcomeEvent, unstoredOutcome } from "../lifecycle/commit-outcome.js";
import { asRepeat } from "../lifecycle/duplicates.js";
import { provisional } from "../lifecycle/transition.js";
import { type Claim, claimOrRepeat } from "./claim.js";
import { commitIntent, type Decided } from "./commit-intent.js";
import { requireConnection, requireConnectionToRead } from "./connection.js";
import { type CallContext, checksOf } from "./context.js";
import { evaluatePolicy, evaluateRead, isPlainRead } from "./evaluate-policy.js";
import { computeKeys } from "./keys.js";
import { lookForLateEffect } from "./late-effect.js";
import { acquireLocks } from "./lock.js";
import { logUnclaimedCall } from "./log-unclaimed.js";
import { watchingForHangUp } from "./lost-answer.js";
import { refusePossibleRepeat } from "./lost-key.js";
import { endsByOutage, postpone } from "./postpone.js";
import { readBack } from "./read-back.js";
import { checkRunScope, readBefore } from "./read-before.js";
import { checkStatement, rehearse } from "./rehearse.js";
import { send } from "./send.js";
import { type Draft, runSteps, type Step } from "./step.js";
import { summarize } from "./summarize.js";
import { compareWithWrite } from "./undo.js";
import { selectEntry } from "./validate.js";
import { waitForApproval } from "./wait.js";

// validate (handler.ts) → classify → claim, or repeat → lock → prepare → hold, defer, or intent
//   → send → read back → outcome → answer (response/) → recheck later (background/)

/** What kind of call it is. */
const CLASSIFY: readonly Step[] = [selectEntry, requireConnectionToRead, evaluateRead, checkStatement];
/** Under its locks: all that the verdict and an approver need. */
const PREPARE: readonly Step[] = [
  requireConnection,
  rehearse,
  evaluatePolicy,
  readBefore,
  lookForLateEffect,
  checkRunScope,
  summarize,
  compareWithWrite,
];

/** Takes an agent's call to its answer. */
export async function runCall(context: CallContext, validated: Draft<NewCall>): Promise<Call> {
  const classified = await runSteps(context, validated, CLASSIFY);
  if (!classified.stop && isPlainRead(context, classified))
    return logUnclaimedCall(context, await send(context, classified.call));

  const { call, stop } = await runSteps(context, classified, [computeKeys, refusePossibleRepeat]);
  if (stop) return logUnclaimedCall(context, call, stop);
  const claim = await claimOrRepeat(context, call);
  if ("answer" in claim) return claim.answer;
  return watchingForHangUp(context, call, async () => {
    const done = await context.deps.leases.during(call.id, claim.call.owner, () => runClaimed(context, claim));
    if (done.repeatOf !== undefined) return asRepeat((await findCall(context.deps.store, done.repeatOf)) ?? done, done);
    return done.state === "held" && !context.undo ? waitForApproval(context, done) : done;
  });
}

/** Takes an approved or a deferred call through the same steps. It has its claim already. */
export async function runApprovedCall(
  context: CallContext,
  validated: Draft<ApprovedCall | ClaimedCall>,
): Promise<Call> {
  const { call, stop } = await runSteps(context, validated, [selectEntry, computeKeys]);
  if (stop) return finish(context, call, { type: "stopped", result: stop });
  return runClaimed(context, { call, turn: context.deps.lockQueue.join(call.locks[0]), locked: false });
}

/** From a claim to a hold or a stored outcome. */
async function runClaimed(unlocked: CallContext, claim: Claim): Promise<Call> {
  const { admission, clock } = unlocked.deps;
  try {
    const blocked = claim.locked ? undefined : await acquireLocks(unlocked, claim.call, claim.turn).catch(notStored);
    const lockedAt = clock.now();
    const context = { ...unlocked, facts: unlocked.facts.renewed() };
    const draft = await runSteps<ClaimedCall | ApprovedCall>(
      context,
      { call: claim.call, stop: blocked },
      PREPARE,
    ).catch((error: unknown) => ({ call: claim.call, stop: notStored(error) }));
    const call: Decided = draft.stop ?? (await commitIntent(context, draft).catch(notStored));
    if (!("state" in call)) return await finish(context, draft.call, { type: "stopped", result: call });
    if (call.state !== "journaled") return call;
    const done = await runJournaled(context, call);
    if (done.claims.tried) admission.observe(context.tool.upstream, done.tool, clock.now() - lockedAt);
    return done;
  } finally {
    claim.turn.leave();
  }
}

async function runJournaled(context: CallContext, journaled: JournaledCall): Promise<Call> {
  const { deps, deadline, mode } = context;
  // After a long stall the agent has its answer, or another process may have settled the intent.
  if (deadline.missed || deps.store.now() >= journaled.dueAt)
    return finish(context, journaled, { type: "stopped", result: { outcome: "failed", why: "Time ran out." } });

  const call = await send(context, journaled);
  if (call.effect === "read") return finish(context, call, { type: "read_returned" });
  if (call.rehearsal?.differed) return finish(context, call, { type: "rolled_back" });
  const checks = checksOf(context, call);
  const verification = await readBack(deps.clock, checks, call);
  const { recheckMs } = checks.entry;
  return finish(context, call, { type: "read_back", verification, recheckMs, observed: mode === "observe" });
}

async function finish(context: CallContext, call: Call, event: OutcomeEvent): Promise<Call> {
  const { deps, progress, approval } = context;
  const postponed = approval && endsByOutage(context, call, event) && (await postpone(deps, call, approval));
  if (postponed) return postponed;
  const { at } = progress.current;
  if (at === "sent") progress.reach({ at, call: unstoredOutcome(call, event, deps.store.now()) });
  const ended = await commitOutcome(deps, call, event);
  // Neither its hold nor its failure is known to be stored, so a person could still set it going.
  return at === "holding" && ended.state === call.state ? provisional(ended, { outcome: "unknown" }) : ended;
}

function notStored(error: unknown): EarlyResult {
  return { outcome: "failed", why: `It could not be stored: ${messageOf(error)}.` };
}
