import { sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import { findCall, insertCalls, saveCall } from "../../store/calls.js";
import { releaseLocks } from "../../store/locks.js";
import { addLostAnswer } from "../../store/lost-answers.js";
import { addMarks, markedCalls, removeMarks, removeMarksOn } from "../../store/marks.js";
import { refund, spend } from "../../store/spends.js";
import type { Tx } from "../../store/transaction.js";
import { subjectsOf } from "../../verify/supersede.js";
import { closeApproval, moveApproval, openApproval } from "./approvals.js";
import { auditAnswer, auditCall } from "./audit.js";
import type { LifecycleDeps } from "./deps.js";
import type { StoreEffect } from "./effects.js";
import { syncIncident } from "./incidents.js";
import { LeaseLost } from "./leases.js";
import { lostAnswerKeys, refusalKeys, rulebookKey } from "./lost-answer-keys.js";
import { type CallAfter, type CallEvent, transition } from "./transition.js";

/**
 * Stores a transition with all that follows from it. `call` was either read in this transaction, or is the copy of
 * whoever has its lease: if that has passed to another, this throws `LeaseLost` before it has written anything.
 */
export async function commit<Event extends CallEvent>(
  deps: LifecycleDeps,
  tx: Tx,
  call: Call,
  event: Event,
): Promise<CallAfter<Event>> {
  const { call: next, effects } = transition(call, event, tx.now);
  if (next === call) return next;
  if (call.state === "new") await insertCalls(tx, [next]);
  else if (!(await saveCall(tx, next, call.owner ?? undefined))) throw new LeaseLost();

  let stored: Call = next;
  for (const effect of effects) {
    const incident = await apply(deps, tx, stored, effect);
    if (typeof incident === "string") stored = await commit(deps, tx, stored, { type: "incident_opened", incident });
  }
  return stored as CallAfter<Event>;
}

/** Returns the id of an incident that it has opened. */
async function apply(deps: LifecycleDeps, tx: Tx, call: Call, effect: StoreEffect): Promise<string | void> {
  switch (effect.type) {
    case "release_locks":
      return releaseLocks(tx, call.id);
    case "spend":
      return spend(tx, call.id, effect.shares);
    case "refund":
      return refund(tx, call.id);
    case "open_approval":
      return openApproval(deps, tx, effect.approval);
    case "move_approval":
      return moveApproval(tx, call);
    case "close_approval":
      return closeApproval(deps, tx, call.approval ?? "", effect.status);
    case "sync_incident":
      return syncIncident(deps, tx, call);
    case "add_marks":
      return addMarks(tx, call.id, markKeys(call));
    case "remove_marks":
      return removeMarks(tx, call.id);
    case "supersede_earlier":
      return supersedeEarlier(deps, tx, call);
    case "mark_undone":
      return markUndone(deps, tx, call);
    case "note_lost_answer":
      return addLostAnswer(tx, call.id, [...lostAnswerKeys(call), rulebookKey(call).key]);
    case "note_refusal":
      // A process that lost its lease may report the same refusal again.
      await removeMarksOn(tx, call.id, refusalKeys(call));
      return addMarks(tx, call.id, refusalKeys(call));
    case "audit":
      return effect.entry === "call.answered" ? auditAnswer(tx, call) : auditCall(tx, effect.entry, call);
  }
}

async function supersedeEarlier(deps: LifecycleDeps, tx: Tx, later: Call): Promise<void> {
  const event = { type: "superseded", later } as const;
  const changes = (call: Call): boolean => call.state === "answered" && transition(call, event, tx.now).call !== call;
  for await (const earlier of markedCalls(tx, markKeys(later), changes)) {
    if (earlier.state === "answered") await commit(deps, tx, earlier, event);
  }
}

async function markUndone(deps: LifecycleDeps, tx: Tx, undo: Call): Promise<void> {
  const write = await findCall(tx, undo.undoOf ?? "");
  if (write?.state === "answered") await commit(deps, tx, write, { type: "undone", undo: undo.id });
}

function markKeys({ evidence, isolationKey }: Call): string[] {
  return subjectsOf(evidence).map((subject) => sha256(`${isolationKey} ${subject}`));
}
