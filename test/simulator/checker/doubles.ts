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
      const assuming = history.staleRead(first, at) ?? misattributed(history, queue.slice(0, index), at);
      yield { promise: "P2", what: `${name(next)} was sent while ${name(first)} was unsettled`, assuming };
    }
  }
}

/** A held call's window opens when its agent collects the answer. */
function windowStart({ diary }: History, { call, writes }: Sending): number {
  const collected = diary.answers.find(({ receipt }) => receipt.id === call.id && receipt.outcome !== "held");
  const known = collected && call.approval !== undefined && collected.receipt.outcome !== "unknown";
  return Math.max(writes[0]!.at, known ? collected.at - IN_TRANSIT_MS : 0);
}

function isOver(history: History, sending: Sending, by: number): boolean {
  const { call, tool, writes } = sending;
  if (history.diary.resolutions.some((resolution) => resolution.call === call.id && resolution.at <= by)) return true;
  const said = writes.map(({ fault }) => FATES[fault].says);
  if (said.every((word) => word === "refused")) return true;
  if (tool === "send_email") return !said.includes("doubtful");
  const landedAt = writes.find(landed)?.landedAt ?? Infinity;
  return history.recordOf(sending).reads.some(({ at, asOf }) => asOf >= landedAt && at <= by);
}

/** The bank said that it worked, and someone else's change then looked like this write stored wrongly. */
function misattributed(history: History, earlier: Sending[], by: number): Assumption | undefined {
  const first = earlier.at(-1)!;
  if (UNREADABLE.includes(first.tool) || FATES[first.writes.at(-1)!.fault].says !== "accepted") return undefined;
  const meanwhile = (at = -1): boolean => at >= first.call.createdAt && at <= by;
  const outsider = history.recordOf(first).versions.some(({ at, outside }) => outside && meanwhile(at));
  const straggler = earlier.slice(0, -1).some(({ writes }) => writes.some(({ landedAt }) => meanwhile(landedAt)));
  return outsider || straggler ? "a wrong value is the write's own" : undefined;
}
