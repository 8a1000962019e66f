import type { Json } from "../../../src/base/json.js";
import type { Call } from "../../../src/model/call.js";
import type { Diary } from "../actors.js";
import { accountOf, type Args, type Bank, PARTS, type Read, type Tool, type Write } from "../bank.js";
import type { Books } from "../books.js";
import { FATES } from "../faults.js";
import type { Exchange } from "../proxy.js";
import { type Budget, SETTLE_MS } from "../terms.js";

/** What a promise assumes. docs/guarantees.md explains each. */
export type Assumption =
  | "reads are current"
  | "nobody else makes the same change"
  | "a refusal that the adapter vouches for is true"
  | "a refused write does not land after settle"
  | "a wrong value is the write's own";

export interface Breach {
  promise: "P1" | "P2" | "P3" | "P4" | "rule" | "budget" | "run" | "settled" | "recheck" | "progress";
  what: string;
  /** Set if the bank's ledger shows that this assumption was broken for this very call. Such breaches are counted apart. */
  assuming?: Assumption | undefined;
}

/** A stored call, with the requests that the bank received for it. */
export type Sending = { call: Call; tool: Tool; args: Args; account: string; writes: Write[] };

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
    /** Empty where the processes cannot be looked into. */
    readonly wire: Exchange[] = [],
  ) {
    for (const call of books.calls) {
      const args = call.args as Args;
      this.sendings.set(call.id, {
        call,
        tool: call.exposedAs as Tool,
        args,
        account: accountOf(args.account),
        writes: [],
      });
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

  /** The reads of the call's record between the two times, each with what it showed. */
  readsOf(sending: Sending, from: number, to: number): (Read & { value: Json })[] {
    const { reads, versions } = this.recordOf(sending);
    const within = reads.filter(({ at }) => at >= from && at <= to);
    return within.map((read) => ({ ...read, value: versions[read.version]!.value }));
  }

  /** The first version of the record that has the call's effect; Infinity if there is none. */
  versionOf(sending: Sending): number {
    const index = this.recordOf(sending).versions.findIndex(({ by }) => sending.writes.some((write) => write === by));
    return index < 0 ? Infinity : index;
  }

  isResolved({ call }: Sending, by = Infinity): boolean {
    return this.diary.resolutions.some((resolution) => resolution.call === call.id && resolution.at <= by);
  }

  /** Whether another write of the same amount changed its record. */
  hasTwin(sending: Sending): boolean {
    const { args, writes } = sending;
    const { versions } = this.recordOf(sending);
    return versions.some(({ by }) => typeof by === "object" && !writes.includes(by) && by.args.amount === args.amount);
  }

  /** Whether the bank refused each request in a way that may be believed. Wording will do only if a read can test it. */
  wasRefused({ tool, writes }: Sending): boolean {
    const fates = writes.map(({ fault }) => FATES[fault]);
    return fates.every(({ says, proof }) => says === "refused" && (proof !== undefined || !UNREADABLE.includes(tool)));
  }

  /** A stale "before" makes an earlier change look like this call's. */
  staleBefore(sending: Sending): Assumption | undefined {
    const { judgedAt = 0, sentAt = 0 } = sending.call;
    return this.readsOf(sending, judgedAt, sentAt).some(({ stale }) => stale) ? "reads are current" : undefined;
  }

  /** Why the proxy could not know that a write which the bank refused had landed, if it could not. */
  falseRefusal(sending: Sending): Assumption | undefined {
    const { call, tool, writes } = sending;
    if (!writes.some(landed) || !this.wasRefused(sending)) return undefined;
    if (UNREADABLE.includes(tool)) return "a refusal that the adapter vouches for is true";
    const after = this.readsOf(sending, writes[0]!.at, call.rechecks.at(-1)?.at ?? call.answeredAt ?? Infinity);
    if (writes.some(({ at, landedAt = 0 }) => landedAt >= at + SETTLE_MS))
      return "a refused write does not land after settle";
    const hidden = after.some(({ stale, version }) => stale && version < this.versionOf(sending));
    return hidden ? "reads are current" : this.staleBefore(sending);
  }
}

export function groups<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const grouped = new Map<string, T[]>();
  for (const item of items) grouped.set(keyOf(item), [...(grouped.get(keyOf(item)) ?? []), item]);
  return grouped;
}
