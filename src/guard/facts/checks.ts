import type { JsonObject } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Evaluated, Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import type { Finding } from "../../model/receipt.js";
import { replyVars } from "../../upstream/result-readings.js";
import { hasPostconditions, recheck } from "../../verify/recheck.js";
import { rowLapses } from "../../verify/rows.js";
import { footprintsOf } from "../../verify/undo/footprint.js";
import { type Reading, readFootprints } from "../../verify/undo/plan.js";
import { verifyUndo } from "../../verify/undo/verify-undo.js";
import { type Verification, verifyWrite } from "../../verify/verify-write.js";
import type { FactLoader } from "./loader.js";
import { readRows, verifyStatement } from "./rows.js";

/** A write's checks, and a way to read for them. */
export interface CheckContext {
  readonly entry: ToolEntry;
  readonly names: Names;
  readonly facts: FactLoader;
  /** For an undo: the write that it takes back, against whose "before" it is read too. */
  readonly undone?: UndoneWrite | undefined;
}

/** A write that is being undone, with the checks that it began with. */
export interface UndoneWrite {
  readonly call: Call;
  readonly checks: CheckContext;
}

/** What checks see of the reply: nothing unless the upstream accepted the write. */
export function replyOf({ entry, names }: CheckContext, { delivery, reply }: Call): JsonObject | undefined {
  return delivery === "accepted" && reply ? replyVars(reply, entry, names) : undefined;
}

/** One fresh read, for what has not lasted of a write. */
export async function readLapses(checks: CheckContext, call: Call): Promise<Evaluated<Finding[]>> {
  const { entry, names, facts } = checks;
  if (!call.rehearsal)
    return facts.evaluate((context) => recheck(entry, names, context, call.evidence), { reply: replyOf(checks, call) });
  const due = call.evidence.filter((each) => hasPostconditions([each]));
  const read = await readRows(facts, call, due);
  return "error" in read ? read : { value: rowLapses(due, read.value) };
}

/** One fresh read of a write's records. */
export async function verifyOnce(checks: CheckContext, call: Call): Promise<Verification> {
  if (call.rehearsal) return verifyStatement(checks.facts, call, call.rehearsal);
  const { entry, names, facts, undone } = checks;
  const own = await facts.evaluate((context) => verifyWrite(entry, names, context, call.evidence), {
    reply: replyOf(checks, call),
  });
  return undone ? verifyUndo(own, await readChangedRecords(undone)) : own;
}

/** One fresh read of the records that a write changed. */
export function readChangedRecords({ call, checks }: UndoneWrite): Promise<Evaluated<Reading[]>> {
  const { entry, names, facts } = checks;
  const footprints = footprintsOf(entry, names, call);
  return facts.evaluate((context) => readFootprints(entry, names, context, footprints), {
    reply: replyOf(checks, call),
  });
}
