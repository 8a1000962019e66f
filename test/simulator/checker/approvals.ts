import { canonical } from "../../../src/base/json.js";
import { BLOCKED } from "../bank.js";
import { DAY_MS, needs } from "../terms.js";
import { type Breach, groups, type History, landed, name, type Sending } from "./history.js";

/** P3: what needs people had enough of the right ones, in time, for these arguments, once, and on what they saw. */
export function* unapproved(history: History): Generator<Breach> {
  const used = new Set<string | undefined>();
  for (const sending of history.sent) {
    const { quorum, role } = needs(sending.tool, sending.args);
    if (quorum === 0) continue;
    const votes = approvalsOf(history, sending).filter(({ by }) => by.roles.includes(role));
    if (new Set(votes.map(({ by }) => by.id)).size < quorum || used.has(sending.call.approval)) {
      yield { promise: "P3", what: `${name(sending)} was sent without ${quorum} of ${role}` };
    } else if (sending.tool === "delete_card") {
      const shown = JSON.stringify(votes[0]!.hold.previews[0]?.now);
      const decidedAt = history.books.approvals.find(({ id }) => id === sending.call.approval)?.decidedAt;
      const reads = history.readsOf(sending, decidedAt ?? Infinity, sending.writes[0]!.at);
      const agreeing = reads.filter(({ value }) => JSON.stringify(value) === shown);
      if (agreeing.every(({ stale }) => stale)) {
        yield {
          promise: "P3",
          what: `${name(sending)} deleted another card than was shown`,
          assuming: agreeing.length > 0 ? "reads are current" : undefined,
        };
      }
    }
    used.add(sending.call.approval);
  }
}

/** P4: a rule that could not be evaluated denies, so nothing that it forbids is ever sent. */
export function* lapsedRules(history: History): Generator<Breach> {
  for (const sending of history.sent) {
    if (sending.tool === "add_comment" && sending.account === BLOCKED)
      yield { promise: "rule", what: `${name(sending)} was sent to a blocked account` };
  }
}

export function* overspending(history: History): Generator<Breach> {
  const { budget } = history;
  const effective = history.sent.filter(({ writes }) => writes.some(landed));
  for (const [agent, all] of groups(effective, ({ call }) => (budget.shared ? "the agents" : call.agent.id))) {
    const limits = [
      {
        what: "refunded",
        max: budget.refunds,
        share: ({ tool, args }: Sending) => (tool === "refund" ? args.amount : 0),
      },
      {
        what: "charged unapproved",
        max: budget.charges,
        share: (each: Sending) => Number(each.tool === "charge" && approvalsOf(history, each).length === 0),
      },
    ];
    for (const { what, max, share } of limits) {
      const total = (some: Sending[]): number => some.reduce((sum, each) => sum + share(each), 0);
      const days = all.map(({ call: last }) =>
        all.filter(({ call }) => call.sentAt! <= last.sentAt! && call.sentAt! > last.sentAt! - DAY_MS),
      );
      const over = days.filter((day) => total(day) > max);
      const unexcused = over.find((day) => total(day.filter((each) => !history.falseRefusal(each))) > max);
      const day = unexcused ?? over[0];
      if (!day) continue;
      yield {
        promise: "budget",
        what: `${agent} ${what} ${total(day)} of ${max}`,
        assuming: unexcused ? undefined : day.map((each) => history.falseRefusal(each)).find(Boolean),
      };
    }
  }
}

function approvalsOf({ diary, books }: History, { call, writes }: Sending): History["diary"]["votes"] {
  const { at: sentAt, args, tool } = writes[0]!;
  const votes = diary.votes.filter(({ hold }) => hold.id === call.approval);
  const stored = books.approvals.find(({ id }) => id === call.approval);
  const heard = [...votes.filter(({ acknowledged }) => acknowledged), ...(stored?.votes ?? [])];
  if (heard.some(({ decision }) => decision === "reject")) return [];
  return votes.filter(
    ({ hold, by, decision, at }) =>
      decision === "approve" &&
      by.id !== call.agent.id &&
      at <= Math.min(sentAt, hold.expiresAt) &&
      canonical([hold.tool, hold.args]) === canonical([`bank.${tool}`, args]),
  );
}
