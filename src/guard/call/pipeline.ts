import { messageOf } from "../../base/problem.js";
import type { Call } from "../../model/call.js";
import type { Assessment } from "../../policy/rules.js";
import { computeVerdict } from "../../policy/verdict.js";
import { summarise } from "../approvals/request.js";
import type { GuardDeps } from "../deps.js";
import { conclude } from "../lifecycle/commit.js";
import { record } from "../record.js";
import { answerFromEarlier, awaitApproval } from "../rejoin.js";
import type { Turn } from "../waiting.js";
import { claim, lock } from "./claim.js";
import { journal } from "./commit-intent.js";
import { denial, type Ending, perhapsHeld, type Work } from "./context.js";
import { applyRules, readBefore } from "./evaluate-policy.js";
import { readBack } from "./read-back.js";
import { send } from "./send.js";
import { describe, identify } from "./validate.js";

// identify → registry → validate   (server/auth.ts, admit.ts)
//   → claim (repeat?) → lock → rules, limits → read before → hold?
//   → journal intent → send → read back → journal outcome   (this file)
//   → receipt (answer.ts) → recheck later (worker.ts)

/** Takes an admitted call to its answer. */
export async function guardCall(deps: GuardDeps, work: Work): Promise<Call> {
  const { call } = work;
  const undescribable = await describe(work);
  if (undescribable) return record(deps, work, undescribable);

  // A read that no hold or limit touches changes nothing, so it needs no claim and no journal.
  if (call.effect === "read") {
    const { assessment } = await applyRules(work);
    const { action, hits } = computeVerdict(assessment, "read", {});
    call.rules = hits;
    if (action === "deny" && !call.shadow) return record(deps, work, { outcome: "denied" });
    if (assessment.charges.length === 0 && (action !== "hold" || call.shadow)) {
      await send(deps, work);
      return record(deps, work, endOfRead(call, action === "allow"));
    }
  }

  const unlockable = await identify(deps, work);
  if (unlockable) return record(deps, work, unlockable);
  for (;;) {
    const turn = deps.turns.join(call.locks[0]);
    const owner = (call.owner = deps.random.hex());
    const claimed = await claim(deps, work, turn.ready === undefined).catch((error: unknown) => {
      turn.leave();
      throw error;
    });
    if (claimed.relation === "new") {
      const done = await deps.leases.during(call.id, owner, () => runClaimed(deps, work, turn, claimed.locked));
      return done.state === "held" ? awaitApproval(deps, work, done) : done;
    }
    turn.leave();
    call.owner = null;
    if (claimed.relation === "clash") {
      return record(
        deps,
        work,
        denial("idempotency-key", "This idempotency key was used for another call. Use a new key."),
      );
    }
    const answer = await answerFromEarlier(deps, work, claimed.earlier, claimed.relation);
    // There is none if the earlier call was dropped unsent, and then this one takes its place.
    if (answer) return answer;
  }
}

/** From a claim, or from an approval, to a hold or a stored outcome. */
export async function runClaimed(deps: GuardDeps, work: Work, turn: Turn, locked: boolean): Promise<Call> {
  const { entry, tool, reading } = work;
  try {
    const refusal = await prepare(deps, work, turn, locked).catch((error: unknown): Ending => ({
      outcome: "failed",
      why: `It could not be stored: ${messageOf(error)}.`,
    }));
    const { call } = work;
    if (call.state === "held") return call;
    const ending = refusal ?? tooLate(deps, work);
    if (ending) {
      Object.assign(call, ending, { claims: { ...call.claims, tried: false } });
    } else {
      await send(deps, work);
      if (entry.effect === "read") Object.assign(call, endOfRead(call, call.claims.safe !== false));
      else await readBack(deps.clock, call, entry, tool.adapter.names, reading);
    }
    const concluded = await conclude(deps, call, entry.recheckMs);
    return work.holding && concluded.state === "claimed" ? perhapsHeld(work) : concluded;
  } finally {
    turn.leave();
  }
}

/** Everything before the send. With no ending, the call is now held or its intent is on disk. */
async function prepare(deps: GuardDeps, work: Work, turn: Turn, locked: boolean): Promise<Ending | undefined> {
  const blocked = locked ? undefined : await lock(deps, work, turn);
  if (blocked) return blocked;
  work.reading.renew();
  const { assessment, denied, facts } = await applyRules(work);
  const unreadable = denied ? undefined : await readBefore(work, facts);
  if (unreadable) return unreadable;
  if (!denied && mayBeHeld(work, assessment)) await summarise(work);
  return journal(deps, work, assessment);
}

/** After a long stall the agent has its answer, or another process may have settled the intent. */
function tooLate({ store }: GuardDeps, { call, overdue }: Work): Ending | undefined {
  return overdue || store.now() >= (call.dueAt ?? 0) ? { outcome: "failed", why: "Time ran out." } : undefined;
}

function mayBeHeld({ call }: Work, assessment: Assessment): boolean {
  return (
    assessment.charges.some(({ hit }) => hit.then === "hold") ||
    computeVerdict(assessment, call.effect, {}).action === "hold"
  );
}

export function endOfRead(call: Call, allowed: boolean): Ending {
  call.claims = { ...call.claims, safe: allowed };
  return { outcome: call.delivery === "accepted" ? "ok" : "failed" };
}
