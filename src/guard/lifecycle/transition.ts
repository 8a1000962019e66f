import { extended } from "../../base/extended.js";
import type { Call, CallDetails, CallIn, CallState } from "../../model/call.js";
import type { Transition } from "./effects.js";
import * as answer from "./transitions/answer.js";
import { deferred, discarded, released } from "./transitions/defer.js";
import * as followUp from "./transitions/follow-up.js";
import { landedLate, rechecked } from "./transitions/recheck.js";
import * as running from "./transitions/running.js";
import { undoClaimed, undone } from "./transitions/undo.js";

interface Rule<From extends CallState, Data, To extends Call> {
  from: readonly From[];
  apply: (call: CallIn<From>, data: Data, nowMs: number) => Transition<To>;
}

function rule<From extends CallState, Data, To extends Call>(
  from: readonly From[],
  apply: Rule<From, Data, To>["apply"],
): Rule<From, Data, To> {
  return { from, apply };
}

/** The life of a call: each event, the states in which it can happen, and what it does. */
export const RULES = {
  claimed: rule(["new"], running.claimed),
  held: rule(["claimed", "approved"], running.held),
  polled: rule(["held"], running.polled),
  approved: rule(["held"], running.approved),
  moved: rule(["held", "approved"], running.moved),
  postponed: rule(["approved", "journaled"], running.postponed),
  deferred: rule(["claimed", "approved"], deferred),
  released: rule(["deferred"], released),
  intent: rule(["claimed", "approved"], running.intent),
  questions_answered: rule(["journaled"], running.questionsAnswered),
  committing: rule(["journaled"], running.committing),
  sent: rule(["new", "journaled"], running.sent),
  taken_over: rule(["claimed", "approved", "journaled", "answered"], running.takenOver),
  send_in_doubt: rule(["journaled"], running.sendInDoubt),

  logged: rule(["new"], answer.logged),
  rejected: rule(["held"], answer.rejected),
  discarded: rule(["deferred"], discarded),
  stopped: rule(["claimed", "approved", "journaled"], answer.stopped),
  rolled_back: rule(["journaled"], answer.rolledBack),
  abandoned: rule(["claimed", "journaled"], answer.abandoned),
  read_returned: rule(["journaled"], answer.readReturned),
  read_back: rule(["journaled"], answer.readBack),
  late_result: rule(["journaled", "answered"], answer.lateResult),

  collected: rule(["answered"], followUp.collected),
  rechecked: rule(["answered"], rechecked),
  landed_late: rule(["answered"], landedLate),
  superseded: rule(["answered"], followUp.superseded),
  undo_claimed: rule(["answered"], undoClaimed),
  undone: rule(["answered"], undone),
  resolved: rule(["answered"], followUp.resolved),
  incident_opened: rule(["answered"], followUp.incidentOpened),
};

type Rules = typeof RULES;
export type EventType = keyof Rules;
export type CallEvent<Type extends EventType = EventType> = {
  [Each in Type]: { type: Each } & Parameters<Rules[Each]["apply"]>[1];
}[Type];
export type CallAfter<Event extends CallEvent> = ReturnType<Rules[Event["type"]]["apply"]>["call"];

/** Pure. Throws if the event cannot happen in the call's state. */
export function transition<Event extends CallEvent>(
  call: Call,
  event: Event,
  nowMs: number,
): Transition<CallAfter<Event>> {
  const { from, apply } = RULES[event.type] as unknown as Rule<CallState, Event, CallAfter<Event>>;
  if (!from.includes(call.state)) throw new Error(`a call that is ${call.state} cannot take the event ${event.type}`);
  return apply(call, event, nowMs);
}

/** The call with what a step has found out. Its next transition stores that. */
export function withDetails<Pending extends Call>(call: Pending, details: CallDetails): Pending {
  return extended(call, details);
}

/** What to tell the agent of an outcome that is known and not stored: the call has it, and is still running. */
export function provisional(call: Call, status: Partial<Call>): Call {
  return extended(extended(call, status), { state: call.state }) as Call;
}
