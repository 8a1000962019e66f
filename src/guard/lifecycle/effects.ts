import type { Approval, ApprovalStatus } from "../../model/approval.js";
import type { Call } from "../../model/call.js";

export type Share = { key: string; amount: number };

/** What a transition means for the rest of the store. `commit` applies these, in order, in the call's transaction. */
export type StoreEffect =
  | { type: "release_locks" }
  | { type: "spend"; shares: readonly Share[] }
  | { type: "refund" }
  | { type: "open_approval"; approval: Approval }
  | { type: "move_approval" }
  | { type: "close_approval"; status: ApprovalStatus }
  /** Opens, updates or clears the call's incident. */
  | { type: "sync_incident" }
  /** Marks index a write by its records, so that a later write finds the ones that it supersedes. */
  | { type: "add_marks" }
  | { type: "remove_marks" }
  | { type: "supersede_earlier" }
  /** Tells the write that this call has taken it back. */
  | { type: "mark_undone" }
  | { type: "note_lost_answer" }
  /** Indexes a refused write by agent, tool and record, so that a reworded retry looks for its effect first. */
  | { type: "note_refusal" }
  | { type: "audit"; entry: "call.held" | "call.deferred" | "call.journaled" | "call.answered" | "call.changed" };

export interface Transition<To extends Call = Call> {
  call: To;
  effects: StoreEffect[];
}

export function when(condition: unknown, ...effects: StoreEffect[]): StoreEffect[] {
  return condition ? effects : [];
}
