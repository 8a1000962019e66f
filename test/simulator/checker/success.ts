import type { Json } from "../../../src/base/json.js";
import type { Outcome } from "../../../src/model/receipt.js";
import { FATES } from "../faults.js";
import { type Assumption, type Breach, type History, IDEMPOTENT, landed, name, type Sending } from "./history.js";

/** P1: whatever was called `verified`, to an agent or in the store, had been shown by a read made after it was sent. */
export function* falseSuccesses(history: History): Generator<Breach> {
  for (const { sending, outcome, at } of statements(history)) {
    if (outcome !== "verified") continue;
    const { call, tool, writes } = sending;
    const what = `${name(sending)} was verified, and no current read had shown it`;
    // A process that stood still may send what another has judged meanwhile.
    const left = writes.find((write) => write.at <= (call.answeredAt ?? Infinity));
    const reads = history.readsOf(sending, left?.at ?? call.sentAt ?? Infinity, at);
    if (IDEMPOTENT.includes(tool)) {
      const agreeing = reads.filter(({ value }) => isAsAsked(sending, value));
      if (agreeing.some(({ stale }) => !stale)) continue;
      yield { promise: "P1", what, assuming: agreeing.length > 0 ? "reads are current" : undefined };
    } else {
      const whole = writes.some((write) => landed(write) && write.fault !== "partial");
      if (whole && reads.some(({ version }) => version >= history.versionOf(sending))) continue;
      yield { promise: "P1", what, assuming: reads.length > 0 ? mistakenForIt(history, sending) : undefined };
    }
  }
}

/** P1: `unverified` is a success too. It takes the bank's own word where nothing can be read, or a person's. */
export function* falseAcceptances(history: History): Generator<Breach> {
  for (const { sending, outcome, at } of statements(history)) {
    if (outcome !== "unverified" || history.isResolved(sending, at)) continue;
    // A repeat of a write that was verified, and that a read can no longer show.
    if (at < Infinity && sending.call.outcome === "verified") continue;
    if (sending.tool === "send_email" && sending.writes.some(({ fault }) => FATES[fault].says === "accepted")) continue;
    yield { promise: "P1", what: `${name(sending)} was passed as unverified` };
  }
}

/** P4: nothing that landed was said to have changed nothing. That would invite sending it again. */
export function* falseFailures(history: History): Generator<Breach> {
  for (const { sending, outcome } of statements(history)) {
    if (!["failed", "denied", "rejected"].includes(outcome) || !sending.writes.some(landed)) continue;
    if (IDEMPOTENT.includes(sending.tool) && leftNoTrace(history, sending)) continue;
    yield {
      promise: "P4",
      what: `${name(sending)} landed and was called ${outcome}`,
      assuming: history.falseRefusal(sending),
    };
  }
}

/** A verified value that the bank took back for good, well before the last recheck, does not go unnoticed. */
export function* missedReverts(history: History): Generator<Breach> {
  for (const sending of history.sent) {
    const { call, writes } = sending;
    const revertedAt = writes.at(-1)?.revertedAt;
    if (revertedAt === undefined || call.outcome !== "verified") continue;
    const since = history.recordOf(sending).versions.filter(({ at }) => at >= revertedAt);
    if (since.some(({ value }) => isAsAsked(sending, value))) continue;
    const later = [...history.sendings.values()].some(
      (other) =>
        other !== sending &&
        other.tool === sending.tool &&
        other.account === sending.account &&
        (other.call.sentAt ?? 0) >= (call.sentAt ?? 0),
    );
    if (later || call.incident !== undefined || call.dueAt !== null) continue;
    yield {
      promise: "recheck",
      what: `${name(sending)} did not last, and nobody was told`,
      assuming: history.readsOf(sending, revertedAt, Infinity).at(-1)?.stale ? "reads are current" : undefined,
    };
  }
}

function statements({ diary, sendings }: History): { sending: Sending; outcome: Outcome; at: number }[] {
  const told = diary.answers.flatMap(({ receipt, at }) => {
    const sending = sendings.get(receipt.repeat_of ?? receipt.id);
    return sending ? [{ sending, outcome: receipt.outcome, at }] : [];
  });
  return [
    ...told,
    ...[...sendings.values()].map((sending) => ({ sending, outcome: sending.call.outcome, at: Infinity })),
  ];
}

export function isAsAsked({ tool, args }: Sending, value: Json): boolean {
  const profile = value as { status: string; limit: number };
  return tool === "delete_card" ? value === null : profile.status === args.status && profile.limit === args.amount;
}

/** Another write of the same amount came into view between this one's two reads. */
function mistakenForIt(history: History, sending: Sending): Assumption | undefined {
  const { call, args, writes } = sending;
  const twins = history
    .recordOf(sending)
    .versions.filter(({ by }) => typeof by === "object" && !writes.includes(by) && by.args.amount === args.amount);
  if (twins.some(({ at }) => at >= (call.judgedAt ?? Infinity))) return "nobody else makes the same change";
  return twins.length > 0 ? history.staleBefore(sending) : undefined;
}

/** A refused write that set what was there already, or whose values were replaced before they could be read. */
function leftNoTrace(history: History, sending: Sending): boolean {
  const { call, writes } = sending;
  if (writes.some(({ fault }) => FATES[fault].says !== "refused")) return false;
  const before = history.readsOf(sending, call.judgedAt ?? 0, call.sentAt ?? 0);
  const replaced = history.recordOf(sending).versions[history.versionOf(sending) + 1];
  const judgedAt = call.rechecks.at(-1)?.at ?? call.answeredAt ?? Infinity;
  return before.some(({ value }) => isAsAsked(sending, value)) || (replaced !== undefined && replaced.at <= judgedAt);
}
