import type { Call } from "../../../src/store/records.js";
import type { Diary } from "../actors.js";
import { type Args, type Bank, FATES, PARTS, type Tool, type Write } from "../bank.js";
import type { Books } from "../books.js";
import type { Budget } from "../terms.js";

/** What a promise assumes. docs/guarantees.md explains each. */
export type Assumption = "reads are current" | "an unreadable refusal is true" | "a wrong value is the write's own";

export interface Breach {
  promise: "P1" | "P2" | "P3" | "P4" | "budget" | "settled" | "recheck" | "progress";
  what: string;
  /** Set if the bank's ledger shows that this assumption was broken for this very call. Such breaches are counted apart. */
  assuming?: Assumption | undefined;
}

/** A stored call, with the requests that the bank received for it. */
export type Sending = { call: Call; tool: Tool; args: Args; writes: Write[] };

export const IDEMPOTENT: readonly Tool[] = ["set_status", "delete_card"];
/** With no reply that says it worked, the proxy has nothing to read for these. */
export const UNREADABLE: readonly Tool[] = ["open_ticket", "send_email"];

export const landed = (write: Write): boolean => write.landedAt !== undefined;
export const name = ({ call, tool, args, writes }: Sending): string =>
  `${tool} "${args.note}" (${call.id}, ${call.outcome}; the bank: ${writes.map(({ fault }) => fault).join(", ") || "nothing"})`;

/** All that happened, from the bank's side, the users' and the store's. The store supplies ids and times, never the truth. */
export class History {
  readonly sendings = new Map<string, Sending>();
  /** Requests that no stored call accounts for. */
  readonly orphans: Write[] = [];

  constructor(
    readonly bank: Bank,
    readonly diary: Diary,
    readonly books: Books,
    readonly budget: Budget,
  ) {
    for (const call of books.calls) {
      this.sendings.set(call.id, { call, tool: call.exposedAs as Tool, args: call.args as Args, writes: [] });
    }
    const byNote = groups([...this.sendings.values()], ({ args }) => args.note);
    for (const write of bank.writes) {
      // PostgreSQL rounds its clock to the nearest millisecond.
      const sending = byNote.get(write.args.note)?.findLast(({ call }) => (call.sentAt ?? Infinity) <= write.at + 1);
      (sending?.writes ?? this.orphans).push(write);
    }
  }

  /** The calls that reached the bank, in the order in which they did. */
  get sent(): Sending[] {
    const sent = [...this.sendings.values()].filter(({ writes }) => writes.length > 0);
    return sent.sort((a, b) => a.writes[0]!.at - b.writes[0]!.at);
  }

  recordOf({ tool, args }: Sending): ReturnType<Bank["record"]> {
    return this.bank.record(args.account, PARTS[tool]);
  }

  /** The values that the call's record had at some time between the two. */
  valuesOf(sending: Sending, from: number, to: number): unknown[] {
    const { versions } = this.recordOf(sending);
    return versions
      .filter(({ at }, index) => at <= to && (versions[index + 1]?.at ?? to) >= from)
      .map(({ value }) => value);
  }

  staleRead(sending: Sending, until: number): Assumption | undefined {
    const { reads } = this.recordOf(sending);
    const stale = reads.some(({ at, asOf }) => asOf < at && at >= sending.call.createdAt && at <= until);
    return stale ? "reads are current" : undefined;
  }

  /** Why the proxy could not know that a write which the bank refused had landed, if it could not. */
  falseRefusal(sending: Sending): Assumption | undefined {
    if (!sending.writes.some((write) => landed(write) && FATES[write.fault].says === "refused")) return undefined;
    if (UNREADABLE.includes(sending.tool)) return "an unreadable refusal is true";
    return this.staleRead(sending, sending.call.rechecks.at(-1)?.at ?? sending.call.answeredAt ?? Infinity);
  }
}

export function groups<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const grouped = new Map<string, T[]>();
  for (const item of items) grouped.set(keyOf(item), [...(grouped.get(keyOf(item)) ?? []), item]);
  return grouped;
}
