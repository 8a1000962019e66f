import type { Call } from "../../model/call.js";
import type { Finding } from "../../model/receipt.js";
import { callsOfRun } from "../../store/calls.js";
import { callsSentSince } from "../../store/calls-sent-since.js";
import type { Store } from "../../store/store.js";
import { mayExplain, mayHaveAdded } from "../../verify/later-writes.js";
import type { Verification } from "../../verify/verify-write.js";

// Both are asked after the read. A write is stored before it is sent, so they know of every write that the read could show.

/** The lapses that are not the work of the agent's own later writes. */
export async function unexplainedLapses(store: Store, call: Call, lapses: Finding[]): Promise<Finding[]> {
  if (lapses.length === 0 || call.outcome === "mismatch") return lapses;
  const later = writesAmong((await callsSentSince(store, call)) ?? (await laterInRun(store, call)), call);
  return lapses.filter((lapse) => !later.some((other) => mayExplain(other, call, lapse)));
}

/** Whether a list now has exactly the item that the call was to add, and no later write can have put it there. */
export async function showsOwnItem(store: Store, call: Call, verification: Verification): Promise<boolean> {
  const doubled = verification.findings.some(({ kind, message }) => kind === "extra_effect" && message !== undefined);
  if (!verification.effectSeen || doubled) return false;
  const later = await callsSentSince(store, call);
  if (later === undefined) return false;
  return !writesAmong(later, call).some((other) =>
    verification.evidence.some((each) => mayHaveAdded(other, call, each)),
  );
}

function writesAmong(calls: Call[], { isolationKey }: Call): Call[] {
  return calls.filter(
    (call) => call.effect !== "read" && call.outcome !== "failed" && call.isolationKey === isolationKey,
  );
}

async function laterInRun(store: Store, { run, sentAt = Infinity }: Call): Promise<Call[]> {
  const later: Call[] = [];
  for await (const call of callsOfRun(store, run, "writes")) if ((call.sentAt ?? 0) > sentAt) later.push(call);
  return later;
}
