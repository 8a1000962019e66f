import type { Call } from "../model/call.js";
import { DROPPED, type Work } from "./call/context.js";
import { collect, follow, withdraw } from "./call/wait.js";
import type { GuardDeps } from "./deps.js";
import { record } from "./record.js";

/** The first request's wait for its own hold. */
export async function awaitApproval(deps: GuardDeps, work: Work, held: Call): Promise<Call> {
  const call = await follow(deps, work, held);
  if (work.signal?.aborted) return (await withdraw(deps, call.id)) ?? call;
  return call.state === "answered" ? ((await collect(deps, call.id)) ?? call) : call;
}

/** Answers a call from the identical one before it. Undefined if that one was dropped unsent. */
export async function answerFromEarlier(
  deps: GuardDeps,
  work: Work,
  earlier: Call,
  relation: "own" | "repeat",
): Promise<Call | undefined> {
  const first = await follow(deps, work, earlier);
  if (work.signal?.aborted) return record(deps, work, DROPPED);
  if (first.dropped) {
    delete work.follows;
    return undefined;
  }
  const polling = first.state !== "answered" && (relation === "own" || first.resultPending);
  const own = polling ? first : first.resultPending ? await collect(deps, first.id) : undefined;
  // Another run that waits for this hold depends on it, and is judged by it only if it has the call on record.
  if (own?.run === work.call.run) return own;
  const repeat = await record(deps, work, { ...standingOf(first), repeatOf: first.id });
  return own ?? asRepeat(first, repeat);
}

/** The first call's answer under the repeat's own id. */
export function asRepeat(first: Call, { id, run }: Call): Call {
  return { ...first, ...standingOf(first), id, run, repeatOf: first.id, attempts: [] };
}

/** A write that is known to have been undone is not told again as a success. */
function standingOf({ outcome, state, claims, findings, resolution, fixedByLaterWrite }: Call): Pick<Call, "outcome"> {
  if (state === "claimed") return { outcome: "unknown" };
  const undone = claims.persists === false && findings.length > 0 && resolution === undefined && !fixedByLaterWrite;
  return { outcome: undone ? "mismatch" : outcome };
}
