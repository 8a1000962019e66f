import type { Json } from "../../../src/base/json.js";
import type { Answer } from "../actors.js";
import { accountOf } from "../bank.js";
import type { Exchange } from "../proxy.js";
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

/** P2: an agent that is known to have missed the answer to a write is told of it before it writes there again. */
export function* unheardAnswers(history: History): Generator<Breach> {
  for (const first of history.sent) {
    const { call, tool, writes } = first;
    if (IDEMPOTENT.includes(tool) || !writes.some(landed) || call.approval !== undefined) continue;
    if (!["verified", "unverified"].includes(call.outcome) || history.isResolved(first)) continue;
    const own = history.wire.filter((exchange) => isAbout(exchange, first));
    // Of identical calls, any may be the one that was sent.
    const askers = own.filter(({ args, arrivedAt }) => args.note === first.args.note && arrivedAt <= call.sentAt!);
    const leftAt = Math.max(...askers.filter(({ reply }) => !reply || reply.at >= call.sentAt!).map(hungUpAt));
    if (!Number.isFinite(leftAt) || leftAt >= call.answeredAt!) continue;
    const told = own.filter(({ reply }) => reply === undefined || tellsOf(reply.receipt, first, reply.at));
    const next = history.sent.find(
      (other) =>
        other.call.agent.id === call.agent.id &&
        other.tool === tool &&
        other.account === first.account &&
        other.call.createdAt > Math.max(leftAt, call.sentAt!) &&
        other.call.sentAt! < call.answeredAt! + REPEAT_WINDOW_MS &&
        !told.some(
          (each) =>
            each.args.note !== other.args.note &&
            each.arrivedAt <= other.call.sentAt! &&
            !askers.includes(each) &&
            (each.reply !== undefined || each.arrivedAt >= call.createdAt - REPEAT_WINDOW_MS),
        ) &&
        !told.some(
          (each) =>
            each.args.note === other.args.note &&
            each.arrivedAt <= other.call.sentAt! &&
            each.reply?.receipt.id !== other.call.id,
        ),
    );
    if (next) yield { promise: "P2", what: `${name(next)} was sent, and its agent had not heard of ${name(first)}` };
  }
}

const hungUpAt = (exchange: Exchange): number => exchange.hungUpAt ?? Infinity;

export const isAbout = ({ agent, tool, args }: Exchange, sending: Sending): boolean =>
  agent === sending.call.agent.id && tool === sending.tool && accountOf(args.account) === sending.account;

/** The write's own answer, or a denial that may have quoted it. */
function tellsOf({ id, repeat_of, outcome }: Answer["receipt"], { call }: Sending, at: number): boolean {
  return (repeat_of ?? id) === call.id || (outcome === "denied" && at >= call.sentAt!);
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
