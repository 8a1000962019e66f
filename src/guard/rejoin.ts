import type { Call } from "../store/records.js";
import { collect, follow, withdraw } from "./follow.js";
import { record } from "./record.js";
import type { Services } from "./services.js";
import { DROPPED, type Work } from "./work.js";

/** The first request's wait for its own hold. */
export async function awaitApproval(services: Services, work: Work, held: Call): Promise<Call> {
  const call = await follow(services, work, held);
  if (work.signal?.aborted) return (await withdraw(services, call.id)) ?? call;
  return call.state === "answered" ? ((await collect(services, call.id)) ?? call) : call;
}

/** Answers a call from the identical one before it. Undefined if that one was dropped unsent. */
export async function answerFromEarlier(
  services: Services,
  work: Work,
  earlier: Call,
  relation: "own" | "repeat",
): Promise<Call | undefined> {
  const first = await follow(services, work, earlier);
  if (work.signal?.aborted) return record(services, work, DROPPED);
  if (first.dropped) {
    delete work.follows;
    return undefined;
  }
  const polling = first.state !== "answered" && (relation === "own" || first.uncollected);
  const own = polling ? first : first.uncollected ? await collect(services, first.id) : undefined;
  // Another run that waits for this hold depends on it, and is judged by it only if it has the call on record.
  if (own?.run === work.call.run) return own;
  const repeat = await record(services, work, { ...standingOf(first), repeatOf: first.id });
  return own ?? asRepeat(first, repeat);
}

/** The first call's answer under the repeat's own id. */
export function asRepeat(first: Call, { id, run }: Call): Call {
  return { ...first, ...standingOf(first), id, run, repeatOf: first.id, attempts: [] };
}

/** A write that is known to have been undone is not told again as a success. */
function standingOf({ outcome, state, claims, findings, resolution, mended }: Call): Pick<Call, "outcome"> {
  if (state === "claimed") return { outcome: "unknown" };
  const undone = claims.persists === false && findings.length > 0 && resolution === undefined && !mended;
  return { outcome: undone ? "mismatch" : outcome };
}
