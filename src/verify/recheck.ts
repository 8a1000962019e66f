import type { ToolEntry } from "../config/rulebook.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { same } from "./compare.js";
import { isLive, lapse } from "./postconditions.js";
import { readRecord } from "./reading.js";
import { understood } from "./record-shape.js";
import { gather, type Scope, scopeOf } from "./scope.js";

export function hasPostconditions(evidence: Evidence[]): boolean {
  return evidence.some(({ lasting }) => lasting.some(isLive));
}

/** Reads again and reports what did not last. A record with nothing left to test is not read. */
export function recheck(entry: ToolEntry, names: Names, context: Context, evidence: Evidence[]): Evaluated<Finding[]> {
  const due = evidence.filter((each) => hasPostconditions([each]));
  return gather(due.map((each) => lapses(scopeOf(entry, names, context, each), each)));
}

function lapses(scope: Scope, evidence: Evidence): Evaluated<Finding[]> {
  const { record, before = null, lasting } = evidence;
  const answer = readRecord(scope);
  const read = "error" in answer ? answer : understood(scope, evidence, answer.value.value);
  if ("error" in read) return read;
  const kind = same(before, read.value) ? "missing_effect" : "wrong_value";
  const found = lasting.filter(isLive).flatMap((each) => lapse(each, read.value, evidence) ?? []);
  return { value: found.map((finding) => ({ kind, record, ...finding })) };
}
