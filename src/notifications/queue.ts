import type { Db } from "../store/schema.js";
import type { Tx } from "../store/transaction.js";
import type { Message } from "./channel.js";

// The outbox table. A waiting row's `due_at` is its next try, or the end of the lease of whoever is trying now.
// A row with none has been delivered, and `doc` is then the channel's reference to what it posted.

type Waiting = Pick<Message, "id" | "event"> & { tries: number };

export type Claim = Message & Waiting & { seq: number; channel: string; subject: string; leaseEndsAt: number };

type Slot = { subject: string; dueAt: number };

export async function enqueue(tx: Tx, channel: string, { id, event }: Message, slot?: Slot): Promise<void> {
  const doc = JSON.stringify({ id, event, tries: 0 } satisfies Waiting);
  const row = {
    seq: tx.nextSeq(),
    channel,
    subject: slot?.subject ?? event.data.id,
    due_at: slot?.dueAt ?? tx.now,
    doc,
  };
  await tx.db.insertInto("outbox").values(row).execute();
}

/** Replaces the message that waits for the same slot. */
export async function enqueueLater(tx: Tx, channel: string, message: Message, slot: Slot): Promise<void> {
  await tx.db
    .deleteFrom("outbox")
    .where((where) => where.and({ channel, subject: slot.subject, due_at: slot.dueAt }))
    .execute();
  await enqueue(tx, channel, message, slot);
}

/** A channel's waiting rows, soonest first, except those queued behind an earlier one on the same subject. */
function nextPerSubject(db: Db, channel: string) {
  const waiting = db.selectFrom("outbox as o").where("o.channel", "=", channel).where("o.due_at", "is not", null);
  return waiting.orderBy("o.due_at").where((where) => {
    const ahead = where
      .selectFrom("outbox as ahead")
      .select("ahead.seq")
      .whereRef("ahead.subject", "=", "o.subject")
      .whereRef("ahead.channel", "=", "o.channel")
      .whereRef("ahead.seq", "<", "o.seq")
      .where("ahead.due_at", "is not", null);
    return where.not(where.exists(ahead));
  });
}

export async function nextDueAt(db: Db, channel: string): Promise<number | undefined> {
  return (await nextPerSubject(db, channel).select("o.due_at").limit(1).executeTakeFirst())?.due_at ?? undefined;
}

export async function claimDue(tx: Tx, channel: string, count: number, leaseMs: number): Promise<Claim[]> {
  const due = nextPerSubject(tx.db, channel).where("o.due_at", "<=", tx.now).orderBy("o.seq").limit(count);
  const leaseEndsAt = tx.now + leaseMs;
  const claims: Claim[] = [];
  for (const { seq, subject, doc } of await due.selectAll("o").execute()) {
    await tx.db.updateTable("outbox").set({ due_at: leaseEndsAt }).where("seq", "=", seq).execute();
    const earlier = await tx.db
      .selectFrom("outbox")
      .select("doc")
      .where((where) => where.and({ subject, channel }))
      .where("due_at", "is", null)
      .executeTakeFirst();
    claims.push({ ...(JSON.parse(doc) as Waiting), seq, channel, subject, leaseEndsAt, earlier: earlier?.doc });
  }
  return claims;
}

/** Does nothing if the lease expired and another process claimed the row. */
export async function postpone(tx: Tx, { seq, leaseEndsAt, id, event, tries }: Claim, delayMs: number): Promise<void> {
  await tx.db
    .updateTable("outbox")
    .set({ due_at: tx.now + delayMs, doc: JSON.stringify({ id, event, tries: tries + 1 } satisfies Waiting) })
    .where((where) => where.and({ seq, due_at: leaseEndsAt }))
    .execute();
}

/** Takes a row out of the queue, leaving only `reference` for the next message on its subject. */
export async function settle(tx: Tx, { seq, channel, subject }: Claim, reference?: string): Promise<void> {
  const done = tx.db.deleteFrom("outbox").where((where) => where.and({ subject, channel }));
  if (reference === undefined) await done.where("seq", "<=", seq).execute();
  else await tx.db.updateTable("outbox").set({ due_at: null, doc: reference }).where("seq", "=", seq).execute();
}

export async function dropOlderThan(tx: Tx, ageMs: number): Promise<void> {
  await tx.db
    .deleteFrom("outbox")
    .where("seq", "<", (tx.now - ageMs) * 1000)
    .execute();
}
