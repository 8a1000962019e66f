import type { Outcome } from "../../../src/base/receipt.js";
import { FATES } from "../bank.js";
import { type Breach, type History, IDEMPOTENT, landed, name, type Sending } from "./history.js";

/** P1: whatever was called `verified`, to an agent or in the store, was there and had been read. */
export function* falseSuccesses(history: History): Generator<Breach> {
  for (const { sending, outcome, at } of statements(history)) {
    if (outcome !== "verified") continue;
    const sentAt = sending.writes[0]?.at ?? sending.call.sentAt ?? Infinity;
    if (!history.recordOf(sending).reads.some((read) => read.at >= sentAt && read.at <= at)) {
      yield { promise: "P1", what: `${name(sending)} was verified with no read` };
    } else if (!wasThere(history, sending, sentAt, at)) {
      yield {
        promise: "P1",
        what: `${name(sending)} was verified and was not there`,
        assuming: history.staleRead(sending, at),
      };
    }
  }
}

/** P4: nothing that landed was said to have changed nothing. That would invite sending it again. */
export function* falseFailures(history: History): Generator<Breach> {
  for (const { sending, outcome } of statements(history)) {
    // One that sets a value that was there already, or that was taken back, has indeed changed nothing.
    if (IDEMPOTENT.includes(sending.tool) && sending.writes.every(({ fault }) => FATES[fault].says === "refused"))
      continue;
    if (!["failed", "denied", "rejected"].includes(outcome) || !sending.writes.some(landed)) continue;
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
    if (revertedAt === undefined || call.outcome !== "verified" || wasThere(history, sending, revertedAt + 1, Infinity))
      continue;
    const later = [...history.sendings.values()].some(
      (other) =>
        other !== sending &&
        other.tool === sending.tool &&
        other.args.account === sending.args.account &&
        (other.call.sentAt ?? 0) >= (call.sentAt ?? 0),
    );
    if (later || call.incident !== undefined || call.dueAt !== null) continue;
    yield {
      promise: "recheck",
      what: `${name(sending)} did not last, and nobody was told`,
      assuming: history.staleRead(sending, Infinity),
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

function wasThere(history: History, sending: Sending, from: number, to: number): boolean {
  const { tool, args, writes } = sending;
  if (!IDEMPOTENT.includes(tool))
    return writes.some((write) => landed(write) && write.landedAt! <= to && write.fault !== "partial");
  const values = history.valuesOf(sending, from, to) as ({ status: string; limit: number } | null)[];
  return values.some((value) =>
    tool === "delete_card" ? value === null : value!.status === args.status && value!.limit === args.amount,
  );
}
