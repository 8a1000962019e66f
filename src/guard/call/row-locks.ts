import type { JsonObject } from "../../base/json.js";
import type { Call, EarlyResult } from "../../model/call.js";
import type { Trial } from "../../model/rows.js";
import { findCall } from "../../store/calls.js";
import { releaseLocks, takeLocks } from "../../store/locks.js";
import { keyOf, rowRecord } from "../../verify/rows.js";
import { digestFor } from "../facts/call-keys.js";
import { LeaseLost } from "../lifecycle/leases.js";
import { withDetails } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";
import { acquireLocks } from "./lock.js";

/** A lock for each key that the statement's rows have, before or after. A generated key is nobody else's. */
export function rowLocks({ tool }: CallContext, call: Call, { table, generated, changes }: Trial): string[] {
  const isGenerated = table.key.some(({ column }) => generated.insert.includes(column));
  const keys = changes.flatMap(({ before, after }): JsonObject[] =>
    before === null && isGenerated ? [] : [before, after].flatMap((row) => (row ? [keyOf(table, row)] : [])),
  );
  const records = new Set(keys.map((key) => rowRecord(tool.upstream, table.name, key)));
  return [...records].map((record) => digestFor(call, record));
}

/** False if another call has one of the rows. This call then has no lock at all, so that the two cannot deadlock. */
export async function addRowLocks({ deps }: CallContext, call: Call, held: string[], rows: string[]): Promise<boolean> {
  const own = new Set(held);
  const missing = rows.filter((key) => !own.has(key));
  if (missing.length === 0) return true;
  return deps.store.write(async (tx) => {
    if ((await findCall(tx, call.id))?.owner !== call.owner) throw new LeaseLost();
    if ((await takeLocks(tx, call.id, missing)).length === 0) return true;
    await releaseLocks(tx, call.id);
    return false;
  });
}

export async function waitForRowLocks(
  context: CallContext,
  call: Call,
  locks: string[],
): Promise<EarlyResult | undefined> {
  const turn = context.deps.lockQueue.join(`row ${locks[0]}`);
  try {
    return await acquireLocks(context, withDetails(call, { locks }), turn);
  } finally {
    turn.leave();
  }
}
