import type { JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { FactTable } from "../../expr/facts.js";
import type { Evaluated } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import type { Evidence } from "../../model/evidence.js";
import type { Rehearsal, RowChange } from "../../model/rows.js";
import { rowItem, verifyRows } from "../../verify/rows.js";
import type { Verification } from "../../verify/verify-write.js";
import type { FactLoader } from "./loader.js";

const NO_DATABASE = "its upstream is no longer a database with tools";

/** The rows that the rules saw. */
export function rehearsedRows({ facts: { changes } }: Call): RowChange[] {
  return changes && "value" in changes ? (changes.value as RowChange[]) : [];
}

export function rowFacts(call: Call): FactTable {
  return { changes: { value: rehearsedRows(call) }, side_effects: { value: call.rehearsal?.sideEffects ?? {} } };
}

/** Whether a statement was committed, and what its rows now hold. */
export async function verifyStatement(facts: FactLoader, call: Call, rehearsal: Rehearsal): Promise<Verification> {
  const unread = { ...verifyRows([], []), evidence: call.evidence, effectSeen: false, metBefore: false };
  const committed = await wasCommitted(facts, call, rehearsal);
  if ("error" in committed) return { ...unread, error: committed.error };
  if (!committed.value) return { ...unread, committed: false, effectAbsent: true };
  const read = await readRows(facts, call, call.evidence);
  return { ...("error" in read ? { ...unread, ...read } : verifyRows(call.evidence, read.value)), committed: true };
}

/** One fresh read of the rows that `evidence` names. */
export async function readRows(
  facts: FactLoader,
  { tool, rehearsal }: Call,
  evidence: Evidence[],
): Promise<Evaluated<(JsonObject | null)[]>> {
  const database = facts.databaseOf(tool);
  if (!database || !rehearsal) return { error: NO_DATABASE };
  const keys = evidence.map((each) => rowItem(each).key);
  return attempt(database.readRows(rehearsal.table, keys, facts.leftMs));
}

async function wasCommitted(facts: FactLoader, call: Call, { transaction }: Rehearsal): Promise<Evaluated<boolean>> {
  if (transaction === undefined) return { value: false };
  const settled = call.state === "answered" && call.outcome !== "unknown" && !call.unsettled;
  if (settled || call.delivery === "accepted") return { value: call.outcome !== "failed" };
  const database = facts.databaseOf(call.tool);
  const status = database
    ? await attempt(database.transactionStatus(transaction, facts.leftMs))
    : { error: NO_DATABASE };
  if ("error" in status) return status;
  if (status.value === "committed" || status.value === "aborted") return { value: status.value === "committed" };
  return { error: `PostgreSQL says that transaction ${transaction} is ${status.value ?? "too old to ask about"}` };
}

function attempt<T>(work: Promise<T>): Promise<Evaluated<T>> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
}
