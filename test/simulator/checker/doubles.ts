import { FATES } from "../bank.js";
import { REPEAT_WINDOW_MS } from "../terms.js";
import {
  type Assumption,
  type Breach,
  groups,
  type History,
  IDEMPOTENT,
  landed,
  name,
  type Sending,
  UNREADABLE,
} from "./history.js";

/** The most that an answer is taken to spend on its way to the agent. */
const IN_TRANSIT_MS = 1000;

/** P2: one call lands once, and an identical one lands again only after the repeat window. */
export function* doubleWrites(history: History): Generator<Breach> {
  const effective = history.sent.filter(({ tool, writes }) => !IDEMPOTENT.includes(tool) && writes.some(landed));
  for (const twins of groups(effective, ({ args }) => args.note).values()) {
    for (const [index, sending] of twins.entries()) {
      if (sending.writes.filter(landed).length > 1) yield { promise: "P2", what: `${name(sending)} landed twice` };
      const first = twins[index - 1];
      if (!first || sending.call.createdAt >= windowStart(history, first) + REPEAT_WINDOW_MS) continue;
      yield {
        promise: "P2",
        what: `${name(first)} landed again as ${sending.call.id}`,
        assuming: history.falseRefusal(first),
      };
    }
  }
}

/** P2, in any wording: no write reaches a record while the last one's fate is still open. */
export function* overtakings(history: History): Generator<Breach> {
  const risky = history.sent.filter(({ tool }) => !IDEMPOTENT.includes(tool));
  for (const queue of groups(risky, ({ tool, args }) => `${tool} ${args.account}`).values()) {
    for (const [index, next] of queue.entries()) {
      const [first, at] = [queue[index - 1], next.writes[0]!.at];
      if (!first || isOver(history, first, at)) continue;
      const assuming = misattributed(history, first, at);
      yield { promise: "P2", what: `${name(next)} was sent while ${name(first)} was unsettled`, assuming };
    }
  }
}

/** The window opens with the answer, which for a held call is when its agent collects it. */
function windowStart({ diary }: History, { call, writes }: Sending): number {
  const collected = diary.answers.find(({ receipt }) => receipt.id === call.id && receipt.outcome !== "held");
  const known = collected && call.approval !== undefined && collected.receipt.outcome !== "unknown";
  return Math.max(writes[0]!.at, call.answeredAt ?? Infinity, known ? collected.at - IN_TRANSIT_MS : 0);
}

function isOver(history: History, sending: Sending, by: number): boolean {
  const { tool, writes } = sending;
  if (history.isResolved(sending, by)) return true;
  const said = writes.map(({ fault }) => FATES[fault].says);
  if (said.every((word) => word === "refused")) return true;
  if (tool === "send_email") return !said.includes("doubtful");
  return history.readsOf(sending, 0, by).some(({ version }) => version >= history.versionOf(sending));
}

/** Why the proxy took a change that was not this write's for the end of it, if it had cause to. */
function misattributed(history: History, sending: Sending, by: number): Assumption | undefined {
  const { call, tool, args, writes } = sending;
  if (UNREADABLE.includes(tool)) return undefined;
  const shown = history.readsOf(sending, call.judgedAt ?? 0, by).map(({ version }) => version);
  const others = history
    .recordOf(sending)
    .versions.slice(Math.min(...shown) + 1, Math.max(...shown) + 1)
    .filter((version) => version.by !== "bystander");
  const twin = others.some((version) => typeof version.by === "object" && version.by.args.amount === args.amount);
  const accepted = FATES[writes.at(-1)!.fault].says === "accepted";
  if (twin) return history.staleBefore(sending) ?? "nobody else makes the same change";
  if (!accepted || others.length === 0) return undefined;
  // Any read that goes back in time shows a change.
  return history.staleBefore(sending) ?? "a wrong value is the write's own";
}
