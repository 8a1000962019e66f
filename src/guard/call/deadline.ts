import type { Call } from "../../model/call.js";
import type { GuardDeps } from "../deps.js";
import { asRepeat } from "../rejoin.js";
import { perhapsHeld, type Work } from "./context.js";
import { marginMs } from "./validate.js";

/**
 * Each step keeps to the deadline by itself. This answers all the same if one cannot, such as a write to a stuck store;
 * the step goes on, and a call that has not left by then never will.
 */
export function withinDeadline({ clock, settings }: GuardDeps, work: Work, answer: Promise<Call>): Promise<Call> {
  const leftMs = (): number => work.reading.from.untilMs + marginMs(settings.deadlineMs) * 0.8 - clock.now();
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (work.asking > 0 || leftMs() > 1) cancel = clock.after(Math.max(leftMs(), 100), check);
      else resolve(overdue(work));
    };
    let cancel = clock.after(leftMs(), check);
    answer.then(resolve, reject).finally(() => cancel());
  });
}

function overdue(work: Work): Call {
  work.overdue = true;
  const { call, follows, leaving } = work;
  if (follows) return follows.resultPending ? follows : asRepeat(follows, call);
  if (work.holding) return perhapsHeld(work);
  if (leaving && call.effect !== "read") return { ...call };
  return { ...call, outcome: "failed", class: "timeout", why: "Time ran out." };
}
