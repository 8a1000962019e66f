import { accountOf } from "../bank.js";
import type { Exchange } from "../proxy.js";
import { REPEAT_WINDOW_MS } from "../terms.js";
import { type Breach, type History, IDEMPOTENT, landed, name, type Sending } from "./history.js";

/** P2: an agent that is known to have missed the answer to a write is told of it before it writes there again. */
export function* unheardAnswers(history: History): Generator<Breach> {
  const { sent } = history;
  for (const [index, first] of sent.entries()) {
    const { call, tool, writes } = first;
    if (IDEMPOTENT.includes(tool) || !writes.some(landed) || call.approval !== undefined) continue;
    if (!["verified", "unverified"].includes(call.outcome)) continue;
    const exchanges = history.wire.filter((exchange) => isAbout(exchange, first));
    // Of identical calls, any may be the one that was sent.
    const askers = exchanges.filter(
      ({ args, arrivedAt, reply }) =>
        args.note === first.args.note && arrivedAt <= call.sentAt! && (reply?.at ?? Infinity) >= call.sentAt!,
    );
    if (askers.length === 0 || !askers.every((asker) => isKnownToHaveMissed(asker, first))) continue;
    const leftAt = Math.max(call.sentAt!, ...askers.map(({ hungUpAt = 0, reply }) => (reply ? hungUpAt : 0)));
    const next = sent
      .slice(index + 1)
      .find((other) => other.call.agent.id === call.agent.id && other.tool === tool && other.account === first.account);
    if (!next || next.call.createdAt <= leftAt || next.call.sentAt! >= call.answeredAt! + REPEAT_WINDOW_MS) continue;
    const between = exchanges.filter((each) => !askers.includes(each) && each.arrivedAt <= next.call.sentAt!);
    if (!between.some((each) => mayHaveTold(each, first)))
      yield { promise: "P2", what: `${name(next)} was sent, and its agent had not heard of ${name(first)}` };
  }
}

export const isAbout = ({ agent, tool, args }: Exchange, sending: Sending): boolean =>
  agent === sending.call.agent.id && tool === sending.tool && accountOf(args.account) === sending.account;

/** It hung up before the outcome was stored, or its process died and another had to settle the write. */
function isKnownToHaveMissed({ hungUpAt = Infinity, reply }: Exchange, { call }: Sending): boolean {
  return reply ? hungUpAt < call.answeredAt! : call.attempts.length === 0;
}

/** The write's own answer, a denial that may have quoted it, or a call whose process died with its answer in hand. */
function mayHaveTold({ reply }: Exchange, { call }: Sending): boolean {
  if (!reply) return true;
  const { id, repeat_of, outcome } = reply.receipt;
  return (repeat_of ?? id) === call.id || (outcome === "denied" && reply.at >= call.answeredAt!);
}
