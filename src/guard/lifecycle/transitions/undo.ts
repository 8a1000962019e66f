import type { AnsweredCall } from "../../../model/call.js";
import type { Transition } from "../effects.js";
import { scheduled } from "../schedule.js";

// What an undo means for the write that it takes back. The undo itself lives as any other call does.

export function undoClaimed(write: AnsweredCall, { undo }: { undo: string }): Transition<AnsweredCall> {
  return { call: { ...write, lastUndo: undo }, effects: [] };
}

/** Its undo was verified. That ends its rechecks and its incident, and sending it again is a new call. */
export function undone(write: AnsweredCall, { undo }: { undo: string }): Transition<AnsweredCall> {
  if (write.undoneBy !== undefined) return { call: write, effects: [] };
  const call: AnsweredCall = {
    ...write,
    ...(write.owner === null && scheduled([])),
    undoneBy: undo,
    supersededBy: undo,
    fixedByLaterWrite: true,
    overwritten: true,
    repeatUntil: undefined,
  };
  return {
    call,
    effects: [{ type: "sync_incident" }, { type: "remove_marks" }, { type: "audit", entry: "call.changed" }],
  };
}
