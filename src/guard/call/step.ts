import type { FactTable } from "../../expr/facts.js";
import type { ApprovedCall, CallDetails, ClaimedCall, EarlyResult, NewCall } from "../../model/call.js";
import type { Assessment } from "../../policy/rules.js";
import { withDetails } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";

export type UnsentCall = NewCall | ClaimedCall | ApprovedCall;

export interface PolicyResult {
  assessment: Assessment;
  /** Whether the call is denied whatever its limits have used. */
  denied: boolean;
}

/** What one step hands to later ones and is not stored. */
interface Notes {
  policy?: PolicyResult;
  /** Lookups' answers that were read under the lock, and so need not be read again. */
  freshFacts?: FactTable;
  /** The line that an approver reads first. */
  summary?: string;
  /** The call ends here, unsent. */
  stop?: EarlyResult | undefined;
}

export interface Draft<Unsent extends UnsentCall = UnsentCall> extends Readonly<Notes> {
  readonly call: Unsent;
}

export interface StepResult extends Notes {
  details?: CallDetails;
}

export type Step = (context: CallContext, draft: Draft) => Promise<StepResult>;

/** Runs steps in order until one stops the call. Nothing stops a call that is only observed. */
export async function runSteps<Unsent extends UnsentCall>(
  context: CallContext,
  first: Draft<Unsent>,
  steps: readonly Step[],
): Promise<Draft<Unsent>> {
  let draft = first;
  for (const step of steps) {
    if (draft.stop) break;
    const { details, ...notes } = await step(context, draft);
    const call = details ? withDetails(draft.call, details) : draft.call;
    draft = Object.assign({}, draft, notes, context.mode === "observe" ? { call, stop: undefined } : { call });
    context.progress.reach({ at: "unsent", call });
  }
  return draft;
}
