import { sleep } from "../base/clock.js";
import { Refusal } from "../base/refusal.js";
import type { Guard } from "../guard/guard.js";
import type { Requirement } from "../model/approval.js";
import type { Identity } from "../model/receipt.js";
import { listApprovals } from "../store/queries.js";

const POLL_MS = 15;

/** Decides every hold as simulated approvers, until `signal` aborts. */
export async function decideHolds(guard: Guard, decision: "approve" | "reject", signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    for (const { id, requirements } of (await listApprovals(guard.store.db, { status: "pending" })).items) {
      try {
        for (const approver of approversFor(requirements)) {
          if ((await guard.decide(id, approver, decision, "Decided by the trial.")).status !== "pending") break;
        }
      } catch (error) {
        // The agent withdrew it first.
        if (!(error instanceof Refusal && error.kind === "conflict")) throw error;
      }
    }
    await sleep(guard.clock, POLL_MS, signal);
  }
}

function approversFor(requirements: readonly Requirement[]): Identity[] {
  const roles = ["approver", ...requirements.flatMap(({ approvers = [] }) => approvers)];
  const length = Math.max(1, ...requirements.map(({ quorum }) => quorum));
  return Array.from({ length }, (_, index) => ({ id: `trial-approver-${index + 1}`, roles }));
}
