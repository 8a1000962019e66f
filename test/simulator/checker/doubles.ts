import { FATES } from "../faults.js";
import { DAY_MS, REPEAT_WINDOW_MS } from "../terms.js";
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

/** P2: one call lands once, and an identical one lands again only after the repeat window. */
export function* doubleWrites(history: History): Generator<Breach> {
  const effective = history.sent.filter(({ tool, writes }) => !IDEMPOTENT.includes(tool) && writes.some(landed));
  for (const twins of groups(effective, ({ args }) => args.note).values()) {
    for (const [index, sending] of twins.entries()) {
      if (sending.writes.filter(landed).length > 1) yield { promise: "P2", what: `${name(sending)} landed twice` };
      const first = twins[index - 1];
      if (!first || sending.call.createdAt >= windowEnd(history, first)) continue;
      // Before a failed write is sent again, its effect is looked for once more.
      const looks = history.readsOf(sending, sending.call.createdAt, sending.call.sentAt ?? 0);
      const shown = looks.length > 0 && looks.every(({ version }) => version >= history.versionOf(first));
      const missed = shown && !UNREADABLE.includes(first.tool) && isPlainToSee(history, first, looks[0]!.version);
      yield {
        promise: "P2",
        what: `${name(first)} landed again as ${sending.call.id}`,
        assuming: missed && !history.isResolved(first) ? undefined : history.falseRefusal(first),
      };
    }
  }
}

/** P2, in any wording: no write reaches a record while the last one's fate is still open. */
export function* overtakings(history: History): Generator<Breach> {
  const risky = history.sent.filter(({ tool }) => !IDEMPOTENT.includes(tool));
  for (const queue of groups(risky, ({ tool, account }) => `${tool} ${account}`).values()) {
    for (const [index, next] of queue.entries()) {
      const [first, at] = [queue[index - 1], next.writes[0]!.at];
      if (!first || isOver(history, first, at)) continue;
      const assuming = misattributed(history, first, at);
      yield { promise: "P2", what: `${name(next)} was sent while ${name(first)} was unsettled`, assuming };
    }
  }
}

/** The window opens with the answer, which for a held call is when its agent collects it. A key lasts a day. */
function windowEnd({ diary }: History, { call, args }: Sending): number {
  const collected = diary.answers.find(({ receipt }) => receipt.id === call.id && receipt.outcome !== "held");
  const known = collected && call.approval !== undefined && collected.receipt.outcome !== "unknown";
  const start = Math.max(call.answeredAt ?? Infinity, known ? collected.askedAt : 0);
  return Math.max(start + REPEAT_WINDOW_MS, diary.keyed.includes(args.note) ? call.createdAt + DAY_MS : 0);
}

/** Whether the write's own item is there, or this version differs from the one before the write by that write alone. */
function isPlainToSee(history: History, sending: Sending, version: number): boolean {
  if (sending.tool === "refund" || sending.tool === "charge") return true;
  const before = history.readsOf(sending, sending.call.judgedAt ?? 0, sending.call.sentAt ?? 0).at(-1);
  return before?.version === version - 1 && version === history.versionOf(sending);
}

function isOver(history: History, sending: Sending, by: number): boolean {
  const { tool, writes } = sending;
  if (history.isResolved(sending, by)) return true;
  if (history.wasRefused(sending)) return true;
  if (tool === "send_email") return writes.some(({ fault }) => FATES[fault].says === "accepted");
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
