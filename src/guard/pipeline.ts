import { messageOf } from "../base/problem.js";
import type { Assessment } from "../policy/rules.js";
import { decide } from "../policy/verdict.js";
import type { Call } from "../store/records.js";
import { describe, identify } from "./admit.js";
import { claim, lock } from "./claim.js";
import { conclude } from "./conclude.js";
import { summarise } from "./hold.js";
import { journal } from "./journal.js";
import { applyRules, readBefore } from "./judge.js";
import { readBack } from "./read-back.js";
import { record } from "./record.js";
import { answerFromEarlier, awaitApproval } from "./rejoin.js";
import { send } from "./send.js";
import type { Services } from "./services.js";
import type { Turn } from "./waiting.js";
import { denial, type Ending, perhapsHeld, type Work } from "./work.js";

// identify → surface → validate   (server/auth.ts, admit.ts)
//   → claim (repeat?) → lock → rules, limits → read before → hold?
//   → journal intent → send → read back → journal outcome   (this file)
//   → receipt (answer.ts) → recheck later (worker.ts)

/** Takes an admitted call to its answer. */
export async function guardCall(services: Services, work: Work): Promise<Call> {
  const { call } = work;
  const undescribable = await describe(work);
  if (undescribable) return record(services, work, undescribable);

  // A read that no hold or limit touches changes nothing, so it needs no claim and no journal.
  if (call.effect === "read") {
    const { assessment } = await applyRules(work);
    const { action, hits } = decide(assessment, "read", {});
    call.rules = hits;
    if (action === "deny" && !call.shadow) return record(services, work, { outcome: "denied" });
    if (assessment.charges.length === 0 && (action !== "hold" || call.shadow)) {
      await send(services, work);
      return record(services, work, endOfRead(call, action === "allow"));
    }
  }

  const unlockable = await identify(services, work);
  if (unlockable) return record(services, work, unlockable);
  for (;;) {
    const turn = services.turns.join(call.locks[0]);
    const owner = (call.owner = services.random.hex());
    const claimed = await claim(services, work, turn.ready === undefined).catch((error: unknown) => {
      turn.leave();
      throw error;
    });
    if (claimed.relation === "new") {
      const done = await services.leases.during(call.id, owner, () => runClaimed(services, work, turn, claimed.locked));
      return done.state === "held" ? awaitApproval(services, work, done) : done;
    }
    turn.leave();
    call.owner = null;
    if (claimed.relation === "clash") {
      return record(
        services,
        work,
        denial("idempotency-key", "This idempotency key was used for another call. Use a new key."),
      );
    }
    const answer = await answerFromEarlier(services, work, claimed.earlier, claimed.relation);
    // There is none if the earlier call was dropped unsent, and then this one takes its place.
    if (answer) return answer;
  }
}

/** From a claim, or from an approval, to a hold or a stored outcome. */
export async function runClaimed(services: Services, work: Work, turn: Turn, locked: boolean): Promise<Call> {
  const { entry, tool, reading } = work;
  try {
    const refusal = await prepare(services, work, turn, locked).catch((error: unknown): Ending => ({
      outcome: "failed",
      why: `It could not be stored: ${messageOf(error)}.`,
    }));
    const { call } = work;
    if (call.state === "held") return call;
    const ending = refusal ?? tooLate(services, work);
    if (ending) {
      Object.assign(call, ending, { claims: { ...call.claims, tried: false } });
    } else {
      await send(services, work);
      if (entry.effect === "read") Object.assign(call, endOfRead(call, call.claims.safe !== false));
      else await readBack(services.clock, call, entry, tool.adapter.names, reading);
    }
    const concluded = await conclude(services, call, entry.recheckMs);
    return work.holding && concluded.state === "claimed" ? perhapsHeld(work) : concluded;
  } finally {
    turn.leave();
  }
}

/** Everything before the send. With no ending, the call is now held or its intent is on disk. */
async function prepare(services: Services, work: Work, turn: Turn, locked: boolean): Promise<Ending | undefined> {
  const blocked = locked ? undefined : await lock(services, work, turn);
  if (blocked) return blocked;
  work.reading.renew();
  const { assessment, denied, facts } = await applyRules(work);
  const unreadable = denied ? undefined : await readBefore(work, facts);
  if (unreadable) return unreadable;
  if (!denied && mayBeHeld(work, assessment)) await summarise(work);
  return journal(services, work, assessment);
}

/** After a long stall the agent has its answer, or another process may have settled the intent. */
function tooLate({ store }: Services, { call, overdue }: Work): Ending | undefined {
  return overdue || store.now() >= (call.dueAt ?? 0) ? { outcome: "failed", why: "Time ran out." } : undefined;
}

function mayBeHeld({ call }: Work, assessment: Assessment): boolean {
  return (
    assessment.charges.some(({ hit }) => hit.then === "hold") || decide(assessment, call.effect, {}).action === "hold"
  );
}

export function endOfRead(call: Call, allowed: boolean): Ending {
  call.claims = { ...call.claims, safe: allowed };
  return { outcome: call.delivery === "accepted" ? "ok" : "failed" };
}
