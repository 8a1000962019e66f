import { canonical } from "../../base/json.js";
import type { Approval } from "../../model/approval.js";
import type { ApprovedCall, Call, ClaimedCall, EarlyResult } from "../../model/call.js";
import { userOf } from "../../model/user.js";
import { getApproval, getRun } from "../../store/queries.js";
import { notConnected } from "../call/connection.js";
import { createContext } from "../call/context.js";
import { Deadline } from "../call/deadline.js";
import { runApprovedCall } from "../call/pipeline.js";
import { postpone } from "../call/postpone.js";
import { Progress } from "../call/progress.js";
import { validate } from "../call/validate.js";
import type { GuardDeps } from "../deps.js";
import { commitOutcome } from "../lifecycle/commit-outcome.js";
import { withDetails } from "../lifecycle/transition.js";
import { callerOf } from "../runs/open.js";
import { runApprovedUndo } from "../undo/undo-call.js";

export async function runApproved(deps: GuardDeps, approved: ApprovedCall): Promise<Call> {
  const approval = await getApproval(deps.store.db, approved.approval);
  if (approval?.status === "approved") return runFromTheTop(deps, approved, approval);
  const result: EarlyResult = { outcome: "failed", why: "Its approval is not in the store.", rules: [] };
  return commitOutcome(deps, approved, { type: "stopped", result });
}

/** Runs an approved or a deferred call under today's files and on fresh facts, whether or not its agent is there. */
export async function runFromTheTop(
  deps: GuardDeps,
  waiting: ApprovedCall | ClaimedCall,
  approval: Approval | undefined,
): Promise<Call> {
  const { store, registry, settings } = deps;
  const end = (result: EarlyResult): Promise<Call> =>
    commitOutcome(deps, waiting, { type: "stopped", result: { rules: [], ...result } });
  const run = await getRun(store.db, waiting.run);
  if (!run) return end({ outcome: "failed", why: "Its run is not in the store." });
  if (waiting.undecryptable) return end({ outcome: "failed", why: "It was stored under another secret_key." });
  const [upstream = ""] = waiting.tool.split(".");
  const user = userOf(waiting);
  const isOffered = (await registry.toolOf(waiting)) !== undefined;
  const lacking = deps.upstreams.problemOf(upstream, user.id);
  if (lacking) {
    // A token to exchange comes with the user's next request. A credential that is gone does not come back by itself.
    const mayPass = lacking.problem === "unavailable" || lacking.problem === "signed_out";
    return (
      (mayPass && approval && (await postpone(deps, waiting, approval))) ||
      end(notConnected(deps, upstream, user.id, lacking))
    );
  }
  if (!isOffered) {
    const down = deps.upstreams.get(upstream, user)?.health().up === false;
    const why = down ? "Its upstream is unavailable." : "Its upstream no longer offers this tool.";
    return (
      (down && approval && (await postpone(deps, waiting, approval))) ||
      end({ outcome: "failed", class: "unavailable", why })
    );
  }
  if (waiting.undoOf !== undefined && waiting.state === "approved" && approval)
    return runApprovedUndo(deps, waiting, approval);
  const caller = callerOf(deps, { ...run, agent: waiting.agent });
  if (!caller || !registry.access(caller).tool(waiting.exposedAs))
    return end({ outcome: "denied", why: "This agent may no longer use this tool." });

  const args = Object.fromEntries(Object.entries(waiting.args).filter(([name]) => !waiting.fixed?.includes(name)));
  const { access, tool, details, stop } = validate(deps, { caller, name: waiting.exposedAs, args });
  if (stop) return end(stop);
  if (tool.id !== waiting.tool || canonical(details.args) !== canonical(waiting.args))
    return end({ outcome: "rejected", reason: "stale" });

  const { rulebook } = registry;
  const afresh = {
    agent: caller.agent,
    user: caller.user,
    rulebook: rulebook.hash,
    rules: [],
    evidence: [],
    usage: undefined,
  };
  const call = withDetails(waiting, { ...details, ...afresh });
  const deadline = new Deadline(deps.clock, settings.deadlineMs);
  const progress = new Progress({ at: "unsent", call });
  const peer = deps.waiters.latestPeer(call.id);
  const parts = { deps, mode: settings.mode, caller, rulebook, access, tool, deadline, progress, approval, peer };
  return runApprovedCall(createContext(parts, call), { call });
}
