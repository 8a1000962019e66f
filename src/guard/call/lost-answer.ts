import { messageOf } from "../../base/problem.js";
import { cut } from "../../base/visible.js";
import type { Call, EarlyResult } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import { addLostAnswer, removeLostAnswer, takeLostAnswers } from "../../store/lost-answers.js";
import type { Tx } from "../../store/transaction.js";
import { textsOf } from "../../upstream/attempt.js";
import { denial } from "../lifecycle/early-results.js";
import { canDouble, lostAnswerKeys, rulebookKey } from "../lifecycle/lost-answer-keys.js";
import { resultFor, resultOptions } from "../response/result.js";
import type { CallContext } from "./context.js";

// An agent that never heard the answer to a write tends to send it again in other words, which no fingerprint matches.

const MAX_QUOTE_LENGTH = 2000;
const RETRY_MS = 100;

/** Runs `work`, and notes in the store at once if the client leaves before it is done. */
export async function watchingForHangUp<T>(context: CallContext, call: Call, work: () => Promise<T>): Promise<T> {
  const { signal, deadline, mode } = context;
  if (!signal || !canDouble(call) || mode === "observe") return work();
  const note = (): void => {
    // A SQL write learns its records only from its rehearsal.
    const latest = context.progress.current.call;
    const keys = lostAnswerKeys(latest.rehearsal ? latest : call);
    if (!deadline.missed) record(context, call, (tx) => addLostAnswer(tx, call.id, [...keys, rulebookKey(call).key]));
  };
  signal.addEventListener("abort", note);
  try {
    return await work();
  } finally {
    signal.removeEventListener("abort", note);
  }
}

/** An identical call has brought the agent the answer after all. */
export function answerDelivered(context: CallContext, call: Call): void {
  if (canDouble(call)) record(context, call, (tx) => removeLostAnswer(tx, call.id));
}

/** The store failed, so the agent will not read the denial, which may have been committed all the same. */
export function answerStillLost(context: CallContext, call: Call): void {
  record(context, call, (tx) => addLostAnswer(tx, call.id, [...lostAnswerKeys(call), rulebookKey(call).key]));
}

/** Denies, once, a write that follows one of its kind whose answer never arrived. Adds those writes to `quoted`. */
export async function denyAfterLostAnswer(
  context: CallContext,
  tx: Tx,
  call: Call,
  quoted: Call[],
): Promise<EarlyResult | undefined> {
  if (!canDouble(call) || context.approval || call.deferredAt !== undefined) return undefined;
  const quotes: string[] = [];
  for (const id of await takeLostAnswers(tx, lostAnswerKeys(call), rulebookKey(call))) {
    const earlier = await findCall(tx, id);
    if (!earlier || !mayBeMeantAgain(earlier, tx.now)) continue;
    quoted.push(earlier);
    quotes.push(quote(context, earlier));
  }
  if (quotes.length === 0) return undefined;
  const advice =
    "If that is the change that you want, do not send another. If you do want another, send this call again.";
  return denial("lost-answer", [...quotes, advice].join("\n"));
}

function mayBeMeantAgain(call: Call, nowMs: number): boolean {
  if (call.state !== "answered") return call.state !== "claimed";
  const inWindow = call.unsettled === true || nowMs < (call.answeredAt ?? 0) + call.repeatWindowMs;
  return call.sentAt !== undefined && call.outcome !== "failed" && inWindow;
}

function quote(context: CallContext, earlier: Call): string {
  const { content } = resultFor(earlier, resultOptions(context.deps, context, false));
  const text = cut(textsOf(content).join("\n"), MAX_QUOTE_LENGTH);
  return `You never received the answer to your earlier ${earlier.exposedAs} (${earlier.id}). It was ${earlier.outcome}: ${text}`;
}

/** Tries again while the store is out, for as long as the answer matters. */
function record({ deps }: CallContext, call: Call, change: (tx: Tx) => Promise<void>): void {
  const untilMs = deps.clock.now() + call.repeatWindowMs;
  const attempt = (delayMs: number): void =>
    void deps.store.write(change).catch((error: unknown) => {
      if (deps.clock.now() < untilMs && !deps.stopping.aborted) deps.clock.after(delayMs, () => attempt(RETRY_MS));
      else deps.log.error({ call: call.id, error: messageOf(error) }, "could not store whether an answer arrived");
    });
  attempt(0);
}
