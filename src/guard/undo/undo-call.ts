import { canonical } from "../../base/json.js";
import { Refusal } from "../../base/refusal.js";
import type { Approval, Voter } from "../../model/approval.js";
import type { ApprovedCall, Call, EarlyResult } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import { runApprovedCall, runCall } from "../call/pipeline.js";
import { postpone } from "../call/postpone.js";
import { newCall, selectEntry } from "../call/validate.js";
import type { GuardDeps } from "../deps.js";
import { commitOutcome } from "../lifecycle/commit-outcome.js";
import { denial } from "../lifecycle/early-results.js";
import { withDetails } from "../lifecycle/transition.js";
import { prepareUndo, type PreparedUndo, UNDO_REFUSED, undoContext } from "./context.js";
import { planUndo } from "./plan.js";
import { leavesRoomForAnother, type Refused, requireOtherApprover, UndoRefusal } from "./refusals.js";

/** An approver's undo of one call. Throws UndoRefusal if the write cannot be taken back. */
export async function undoCall(deps: GuardDeps, id: string, by: Voter): Promise<Call> {
  const write = await storedCall(deps, id);
  requireOtherApprover(by, write);
  const undo = await tryUndo(deps, write, by);
  if ("state" in undo) return undo;
  throw new UndoRefusal(undo);
}

export async function storedCall({ batch, store }: GuardDeps, id: string): Promise<Call> {
  await batch.flush();
  const call = id.includes("\0") ? undefined : await findCall(store, id);
  if (!call) throw new Refusal("not_found", "There is no such call.");
  return call;
}

/** Sends a write's undo through the pipeline. With no `by`, nobody has approved it. */
export async function tryUndo(deps: GuardDeps, write: Call, by: Voter | undefined): Promise<Call | Refused> {
  if (deps.stopping.aborted) throw new Error("the proxy is shutting down");
  const prepared = (await whyTaken(deps, write)) ?? (await prepare(deps, write));
  if ("why" in prepared) return prepared;
  const { caller, tool, details } = prepared;
  const call = withDetails(newCall(deps, caller, tool.id, tool.exposedAs), { ...details, askedBy: by?.id });
  const context = await undoContext(deps, prepared, call, { by });
  if ((await selectEntry(context)).details?.effect === "read")
    return { why: `Its "undo" uses ${tool.id}, which only reads.` };
  try {
    const undo = await runCall(context, { call });
    const refusal = undo.rules.find(({ id }) => id === UNDO_REFUSED);
    return refusal ? { why: refusal.message ?? "", findings: undo.findings } : undo;
  } catch (error) {
    if (error instanceof Refusal) return { why: error.message };
    throw error;
  }
}

/** Runs an undo that was held and is now approved, on fresh facts. */
export async function runApprovedUndo(deps: GuardDeps, approved: ApprovedCall, approval: Approval): Promise<Call> {
  const end = (result: EarlyResult): Promise<Call> => commitOutcome(deps, approved, { type: "stopped", result });
  const write = await findCall(deps.store, approved.undoOf ?? "");
  const prepared = write ? await prepare(deps, write) : { why: "The call that it undoes is no longer stored." };
  if ("why" in prepared) {
    const waiting = prepared.unreadable && (await postpone(deps, approved, approval));
    return waiting || end({ ...denial(UNDO_REFUSED, prepared.why), findings: prepared.findings ?? [] });
  }
  const { tool, details } = prepared;
  if (tool.id !== approved.tool || canonical(details.args) !== canonical(approved.args))
    return end({ outcome: "rejected", reason: "stale" });
  const call = withDetails(approved, { ...details, rules: [] });
  return runApprovedCall(await undoContext(deps, prepared, call, { approval }), { call });
}

/** Why no further undo of this write may begin, if an earlier one stands in the way. */
export async function whyTaken({ store }: GuardDeps, { lastUndo, undoneBy }: Call): Promise<Refused | undefined> {
  const earlier = lastUndo === undefined || undoneBy !== undefined ? undefined : await findCall(store, lastUndo);
  if (!earlier || leavesRoomForAnother(earlier)) return undefined;
  const status = earlier.state === "answered" || earlier.state === "held" ? earlier.outcome : "still running";
  return { why: `It has an undo already, ${earlier.id}, which is ${status}.` };
}

async function prepare(deps: GuardDeps, write: Call): Promise<PreparedUndo | Refused> {
  const plan = await planUndo(deps, write);
  return "why" in plan ? plan : prepareUndo(deps, plan);
}
