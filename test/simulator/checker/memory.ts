import type { Json } from "../../../src/base/json.js";
import type { Answer } from "../actors.js";
import { REPEAT_WINDOW_MS } from "../terms.js";
import { type Breach, type History, IDEMPOTENT, landed, name, type Sending } from "./history.js";
import { isAsAsked } from "./success.js";

/** P1: a write that had ended before the agent asked is `verified` only by a read made since, which still shows it. */
export function* rememberedSuccesses(history: History): Generator<Breach> {
  for (const { sending, answer } of lateAnswers(history)) {
    if (answer.receipt.outcome !== "verified") continue;
    const showing = history.readsOf(sending, answer.askedAt, answer.at).filter(({ value, version }) => {
      if (IDEMPOTENT.includes(sending.tool)) return isAsAsked(sending, value);
      if (sending.tool === "add_credit") return differsByItsAmount(history, sending, value);
      // Whether the first answer was right is another check's matter.
      return version >= history.versionOf(sending) || !sending.writes.some(landed) || history.hasTwin(sending);
    });
    if (showing.some(({ stale }) => !stale)) continue;
    yield {
      promise: "P1",
      what: `${name(sending)} was verified again, and no fresh read had shown it`,
      assuming: showing.length > 0 ? "reads are current" : undefined,
    };
  }
}

/** An answer that is collected after the repeat window, or from another run, does not pass for a new write's. */
export function* unmarkedRepeats(history: History): Generator<Breach> {
  for (const { sending, answer } of lateAnswers(history)) {
    const { call } = sending;
    if (answer.receipt.repeat_of !== undefined || !["verified", "unverified"].includes(answer.receipt.outcome))
      continue;
    const elsewhere = answer.run !== undefined && answer.run !== call.run;
    if (elsewhere || answer.askedAt > (call.answeredAt ?? Infinity) + REPEAT_WINDOW_MS)
      yield { promise: "P1", what: `${name(sending)} was collected as if it had just run` };
  }
}

function* lateAnswers({ diary, sendings }: History): Generator<{ sending: Sending; answer: Answer }> {
  for (const answer of diary.answers) {
    const sending = sendings.get(answer.receipt.repeat_of ?? answer.receipt.id);
    if (sending && answer.askedAt > (sending.call.answeredAt ?? Infinity)) yield { sending, answer };
  }
}

function differsByItsAmount(history: History, sending: Sending, now: Json): boolean {
  const amountIn = (credit: Json): number => (credit as { amount: number }).amount;
  const before = history.readsOf(sending, sending.call.createdAt, sending.call.sentAt ?? 0);
  return before.some(({ value }) => amountIn(now) - amountIn(value) === sending.args.amount);
}
