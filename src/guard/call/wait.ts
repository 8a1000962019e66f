import { messageOf } from "../../base/problem.js";
import type { Call, HeldCall, NewCall } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import { findCall } from "../../store/calls.js";
import { askUser } from "../approvals/ask-user.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";
import { asRepeat, outcomeForRepeat } from "../lifecycle/duplicates.js";
import { CANCELLED } from "../lifecycle/early-results.js";
import { POLL_MS } from "../lifecycle/waiters.js";
import { confirmAgain } from "../recheck/confirm-again.js";
import type { CallContext } from "./context.js";
import { logUnclaimedCall } from "./log-unclaimed.js";
import { answerDelivered } from "./lost-answer.js";

const PROGRESS_EVERY_MS = 2000;

/** The first request's wait for its own hold. */
export async function waitForApproval(context: CallContext, held: HeldCall): Promise<Call> {
  const { deps, signal } = context;
  const call = await waitForResult(context, held, held);
  // A shutdown ends an open question, and the hold outlives it.
  if (signal?.aborted && !deps.stopping.aborted) return (await withdraw(deps, call.id)) ?? call;
  return call.state === "answered" ? ((await collect(deps, call.id)) ?? call) : call;
}

/** Answers a call from the identical one before it. Undefined if that one was dropped unsent. */
export async function answerDuplicate(
  context: CallContext,
  call: NewCall,
  earlier: Call,
  relation: "own" | "repeat",
): Promise<Call | undefined> {
  const first = await waitForResult(context, call, earlier);
  if (context.signal?.aborted) return logUnclaimedCall(context, call, CANCELLED);
  if (first.dropped || (first.state === "deferred" && first.run !== call.run)) {
    context.progress.reach({ at: "unsent", call });
    return undefined;
  }
  const polling = first.state !== "answered" && (relation === "own" || first.resultPending);
  const own = polling ? first : first.resultPending ? await collect(context.deps, first.id) : undefined;
  // A write that was still running when this call came has just been read back.
  const answer = earlier.state === "answered" ? await confirmAgain(context.deps, own ?? first) : (own ?? first);
  if (!context.signal?.aborted) answerDelivered(context, first);
  const late = first.answeredAt !== undefined && call.createdAt > first.answeredAt + first.repeatWindowMs;
  // Another run that waits for this hold depends on it, and its verdict counts it only if it has the call on record.
  if (own?.run === call.run && !late) return answer;
  const repeat = await logUnclaimedCall(context, call, { outcome: outcomeForRepeat(answer), repeatOf: first.id });
  return polling ? answer : asRepeat(answer, repeat);
}

/**
 * Waits for a stored call's answer: for a person up to `approvals.wait`, for a running call up to the deadline.
 * Returns the stored call as it then stands.
 */
async function waitForResult(context: CallContext, call: Call, first: Call): Promise<Call> {
  const { deps, deadline, peer } = context;
  // Once approved, the call is run by the worker, which passes the upstream's progress and questions to this client.
  const leave = peer && deps.waiters.attend(first.id, deadline.pausingFor(peer));
  try {
    return await poll(context, call, first);
  } finally {
    leave?.();
  }
}

async function poll(context: CallContext, call: Call, first: Call): Promise<Call> {
  const { deps, deadline, signal, peer } = context;
  const { clock, store, waiters, settings, stopping } = deps;
  const { waitMs, firstWaitMs } = settings.approvals;
  // A client that asks for no progress may give up within seconds and say nothing. Its model must hear of the hold first.
  const impatient = first === call && !peer?.wantsProgress && firstWaitMs !== undefined;
  const personUntil = impatient ? deadline.startedAt + firstWaitMs : clock.now() + waitMs;
  let [stored, progress, progressAt] = [first, 0, 0];
  let question = first.state === "held" ? askIfPossible(context, first) : undefined;
  for (;;) {
    context.progress.reach({ at: "waiting", call, stored });
    const held = stored.state === "held";
    const idle = held || (stored.state === "approved" && stored.owner === null && stored.dueAt > store.now());
    const untilMs = Math.min(deadline.paused ? Infinity : deadline.untilMs, idle ? personUntil : Infinity);
    const leftMs = held && question ? Infinity : untilMs - clock.now();
    if (stored.state === "answered" || stored.state === "deferred" || leftMs <= 0 || signal?.aborted) return stored;
    if (stopping.aborted && (held || stored.state === "approved")) return stored;
    if (held && peer?.wantsProgress && clock.now() >= progressAt) {
      peer.notify("notifications/progress", {
        progress: ++progress,
        message: `Waiting for a person to decide ${stored.approval}`,
      });
      progressAt = clock.now() + PROGRESS_EVERY_MS;
    }
    await waiters.next(stored.id, Math.min(POLL_MS, leftMs));
    if (question?.over) question = undefined;
    stored = (await findCall(store, stored.id).catch(() => undefined)) ?? stored;
  }
}

/** Puts a `confirm` hold to the person at the client. If a run names the user, the client is a bot and is not asked. */
function askIfPossible({ deps, caller, peer, deadline }: CallContext, call: HeldCall): { over: boolean } | undefined {
  if (!peer || caller.user || !enforced(call.rules).some(({ then }) => then === "confirm")) return undefined;
  const question = { over: false };
  void askUser(deps, call.approval, caller.agent, deadline.pausingFor(peer))
    .catch((error: unknown) => deps.log.debug({ call: call.id, error: messageOf(error) }, "the user was not asked"))
    .finally(() => {
      question.over = true;
      deps.waiters.wake(call.id);
    });
  return question;
}

/** Takes a held call's final answer. Undefined if an identical call has had it already. */
function collect(deps: GuardDeps, id: string): Promise<Call | undefined> {
  return deps.store.write(async (tx) => {
    const call = await findCall(tx, id);
    return call?.resultPending && commit(deps, tx, call, { type: "collected" });
  });
}

/** Ends a hold whose caller left before hearing of it. */
async function withdraw(deps: GuardDeps, id: string): Promise<Call | undefined> {
  const ended = await deps.store.write(async (tx) => {
    const call = await findCall(tx, id);
    if (call?.state !== "held" || call.polled) return undefined;
    return commit(deps, tx, call, { type: "rejected", reason: "withdrawn", dropped: true });
  });
  deps.waiters.wake(id);
  return ended;
}
