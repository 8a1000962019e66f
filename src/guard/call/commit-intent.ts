import type {
  ApprovedCall,
  Call,
  ClaimedCall,
  DeferredCall,
  EarlyResult,
  HeldCall,
  JournaledCall,
} from "../../model/call.js";
import { computeVerdict, IRREVERSIBLE } from "../../policy/verdict.js";
import { runToWaitIn } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import { previewsOf } from "../../verify/preview.js";
import { rowPreviews, rowsSummary } from "../../verify/row-previews.js";
import { lastSaid } from "../approvals/last-said.js";
import { isMet } from "../approvals/quorum.js";
import { checkApproval, type HoldRequest, newApproval, whyNotHeld } from "../approvals/request.js";
import { targetOf } from "../approvals/target.js";
import { rehearsedRows } from "../facts/rows.js";
import { commit } from "../lifecycle/commit.js";
import { CANCELLED } from "../lifecycle/early-results.js";
import { sharesOf, usageOf } from "../lifecycle/shares.js";
import { withDetails } from "../lifecycle/transition.js";
import { type CallContext, checksOf } from "./context.js";
import { isToBeDeferred, whyNotDeferred } from "./defer.js";
import { answerStillLost, denyAfterLostAnswer } from "./lost-answer.js";
import type { Draft } from "./step.js";
import { askersVote } from "./undo.js";

type Prepared = Draft<ClaimedCall | ApprovedCall>;
export type Decided = HeldCall | DeferredCall | JournaledCall | EarlyResult;

/**
 * The last step before anything is sent, in one transaction: the limits are read and the verdict is given, and then
 * the call is denied, held or deferred, or its shares and its approval are spent and its intent is written.
 */
export function commitIntent(context: CallContext, draft: Prepared): Promise<Decided> {
  const quoted: Call[] = [];
  return context.deps.store
    .write((tx) => decide(context, tx, draft, quoted))
    .catch((error: unknown) => {
      for (const earlier of quoted) answerStillLost(context, earlier);
      throw error;
    });
}

async function decide(context: CallContext, tx: Tx, draft: Prepared, quoted: Call[]): Promise<Decided> {
  const { deps, mode, approval, signal, deadline } = context;
  if (!draft.policy) throw new Error("the policy was not evaluated");
  const { assessment } = draft.policy;
  if (mode === "observe") return commit(deps, tx, draft.call, { type: "intent", shares: [], wouldStop: false });

  const usage = await usageOf(tx, draft.call, assessment.charges);
  const { action, hits, requirements } = computeVerdict(assessment, draft.call.effect, usage);
  const rules = [...hits];
  // This hold comes from no rule, so in shadow mode nothing else would show it.
  if (mode === "shadow" && requirements.some(({ rule }) => rule === IRREVERSIBLE.rule))
    rules.push({ id: IRREVERSIBLE.rule, then: "hold", message: IRREVERSIBLE.message });
  const evaluated = { rules, usage: assessment.charges.length > 0 ? usage : undefined };
  const call = withDetails(draft.call, evaluated);

  const defers = isToBeDeferred(context, call);
  const instead = defers && mode === "enforce" && (await whyNotDeferred(context, tx, call));
  if (instead) return instead;
  if (action === "deny" && mode === "enforce") return { outcome: "denied", ...evaluated };
  if (signal?.aborted || deadline.missed) return CANCELLED;
  const reworded = await denyAfterLostAnswer(context, tx, call, quoted);
  if (reworded) return reworded;
  const votes = askersVote(context, tx.now);
  const request = (): HoldRequest => {
    const { entry, names } = checksOf(context, call);
    const target = targetOf(deps.settings, context.tool);
    return {
      call,
      target,
      requirements,
      votes,
      summary: draft.summary,
      previews: call.rehearsal
        ? rowPreviews(context.tool.upstream, call.rehearsal, rehearsedRows(call))
        : previewsOf(entry, names, call.evidence),
      rows: call.rehearsal && rowsSummary(call.rehearsal, rehearsedRows(call)),
    };
  };
  const standing = approval ? checkApproval(tx, approval, request()) : "lacking";
  if (typeof standing === "object") return { ...standing, ...evaluated };
  const needsApproval =
    action === "hold" && standing === "lacking" && !requirements.every((each) => isMet(each, votes));
  if (needsApproval && mode === "enforce") return hold(context, tx, request());

  const shares = sharesOf(call, assessment.charges);
  if (defers && mode === "enforce") return commit(deps, tx, call, { type: "deferred", shares });
  return commit(deps, tx, call, { type: "intent", shares, wouldStop: action === "deny" || needsApproval });
}

async function hold({ deps, progress }: CallContext, tx: Tx, request: HoldRequest): Promise<HeldCall | EarlyResult> {
  const run = await runToWaitIn(tx, request.call);
  if (run === undefined) return { outcome: "rejected", reason: "withdrawn", rules: request.call.rules };
  const call = withDetails(request.call, { run });
  const refusal = await whyNotHeld(deps, tx, call);
  if (refusal) return refusal;
  const approval = { ...newApproval(deps, tx, { ...request, call }), lastSaid: await lastSaid(deps, tx, call) };
  progress.reach({ at: "holding", call: progress.current.call });
  return commit(deps, tx, call, { type: "held", approval });
}
