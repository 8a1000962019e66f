import { entryHash, GENESIS } from "../store/audit-chain.js";
import type { Db } from "../store/schema.js";
import { type Entry, entryPages } from "./entries.js";
import { PRUNED, type Pruned } from "./retention.js";
import { type Checkpoint, isSigned } from "./signing.js";

export type IntegrityError = {
  seq: number;
  kind: "changed" | "removed" | "reordered" | "cut" | "bad_checkpoint";
  message: string;
};

export interface Verification {
  ok: boolean;
  entries: number;
  first: number | null;
  last: number | null;
  /** The last entry under a valid signature. Whoever can write the store could have rewritten those after it. */
  signed_through: number | null;
  /** False if no key was given, so each checkpoint was only checked against the key that it names. */
  key_trusted: boolean;
  breach?: IntegrityError;
}

export interface Trust {
  /** Raw public keys. Several, once a key has been replaced. */
  keys: readonly string[];
  /** Checkpoints that were kept elsewhere. */
  kept: readonly Checkpoint[];
}

/** Walks the chain and reports the first entry that was tampered with. `db` should be a snapshot. */
export async function verifyLog(db: Db, { keys, kept }: Trust): Promise<Verification> {
  const trusted = new Set([...keys, ...(keys.length === 0 ? kept.map((each) => each.public_key) : [])]);
  const result: Verification = {
    ok: true,
    entries: 0,
    first: null,
    last: null,
    signed_through: null,
    key_trusted: trusted.size > 0,
  };
  const broken = (breach: IntegrityError): Verification => ({ ...result, ok: false, breach });

  const checkpoints = [...(await db.selectFrom("checkpoints").selectAll().execute()), ...kept].sort(
    (a, b) => a.seq - b.seq,
  );
  const forged = checkpoints.find((each) => !isSigned(each) || (trusted.size > 0 && !trusted.has(each.public_key)));
  if (forged) {
    const message = `The checkpoint at entry ${forged.seq} is not signed by a trusted key. If the key was replaced, give the old one too.`;
    return broken({ seq: forged.seq, kind: "bad_checkpoint", message });
  }
  const signed = new Map<number, Checkpoint[]>();
  for (const each of checkpoints) signed.set(each.seq, [...(signed.get(each.seq) ?? []), each]);
  const lastSigned = checkpoints.at(-1)?.seq ?? 0;

  let previous: Pick<Entry, "seq" | "hash"> | undefined;
  for await (const page of entryPages(db, Number.MIN_SAFE_INTEGER)) {
    for (const entry of page) {
      previous ??= await start(db, entry, result.key_trusted ? lastSigned : Infinity);
      const breach =
        (await integrityErrorAt(db, entry, previous)) ??
        against(signed.get(entry.seq), entry, result.signed_through ?? (result.first ?? entry.seq) - 1);
      if (breach) return broken(breach);
      if (signed.has(entry.seq)) result.signed_through = entry.seq;
      result.entries += 1;
      result.first ??= entry.seq;
      result.last = entry.seq;
      previous = entry;
    }
  }

  const head = await db.selectFrom("meta").select(["audit_seq", "audit_hash"]).executeTakeFirstOrThrow();
  const [last, wanted] = [result.last ?? 0, Math.max(lastSigned, head.audit_seq)];
  if (last < wanted)
    return broken({
      seq: last + 1,
      kind: "cut",
      message: `The log ends at entry ${last}, but it once reached ${wanted}.`,
    });
  if (last > head.audit_seq) return broken(changed(head.audit_seq + 1, "was not written by the proxy"));
  return (previous?.hash ?? GENESIS) === head.audit_hash ? result : broken(changed(last));
}

/** What the first entry must follow: the genesis hash, or the last pruned entry that a signed entry names. */
async function start(db: Db, first: Entry, signedThrough: number): Promise<Pick<Entry, "seq" | "hash">> {
  const prunings = db
    .selectFrom("audit")
    .select("data")
    .where("type", "=", PRUNED)
    .where("seq", "<=", Math.min(signedThrough, Number.MAX_SAFE_INTEGER));
  const said = first.seq === 1 ? [] : (await prunings.execute()).flatMap(({ data }) => prunedIn(data) ?? []);
  const [pruned] = said.sort((a, b) => b.through - a.through);
  if (!pruned) return { seq: 0, hash: GENESIS };
  // Pruning runs in batches, so it may have stopped before the entry that it announced.
  return first.seq <= pruned.through
    ? { seq: first.seq - 1, hash: first.prev }
    : { seq: pruned.through, hash: pruned.hash };
}

function prunedIn(data: string): Pruned | undefined {
  try {
    return JSON.parse(data) as Pruned;
  } catch {
    return undefined;
  }
}

async function integrityErrorAt(
  db: Db,
  entry: Entry,
  previous: Pick<Entry, "seq" | "hash">,
): Promise<IntegrityError | undefined> {
  const expected = previous.seq + 1;
  const intact = entryHash(entry) === entry.hash;
  if (entry.seq === expected && intact && entry.prev === previous.hash) return undefined;
  const successor = await db.selectFrom("audit").select("seq").where("prev", "=", previous.hash).executeTakeFirst();
  if (successor && successor.seq !== expected) {
    const message = `Entry ${expected} is out of order: the entry that was written there is now at ${successor.seq}.`;
    return { seq: expected, kind: "reordered", message };
  }
  const removed: IntegrityError = { seq: expected, kind: "removed", message: `Entry ${expected} was removed.` };
  if (entry.seq !== expected) return removed;
  // Entries that were renumbered to hide a gap no longer match their hashes.
  if (!intact)
    return successor || entryHash({ ...entry, prev: previous.hash }) === entry.hash ? changed(entry.seq) : removed;
  // A changed and rehashed entry looks valid alone. The next entry's `prev` exposes it.
  return changed(Math.max(previous.seq, 1));
}

function against(checkpoints: Checkpoint[] | undefined, entry: Entry, goodThrough: number): IntegrityError | undefined {
  if (!checkpoints?.some(({ hash }) => hash !== entry.hash)) return undefined;
  const message = `The chain was rewritten at or after entry ${goodThrough + 1}: entry ${entry.seq} is not the one that was signed.`;
  return { seq: goodThrough + 1, kind: "changed", message };
}

function changed(seq: number, how = "was changed"): IntegrityError {
  return { seq, kind: "changed", message: `Entry ${seq} ${how}.` };
}
