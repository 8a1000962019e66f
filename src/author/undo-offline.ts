import type { JsonObject } from "../base/json.js";
import type { ToolEntry } from "../config/rulebook.js";
import type { FactTable } from "../expr/facts.js";
import type { Context } from "../expr/types.js";
import type { Finding } from "../model/receipt.js";
import type { CatalogTool } from "../policy/catalog.js";
import { conflictsOf } from "../verify/undo/conflicts.js";
import { EXISTED_ALREADY, footprintsOf, namesExistingRecord } from "../verify/undo/footprint.js";
import { declaredUndo, readFootprints, undoVars } from "../verify/undo/plan.js";
import { GivenFacts } from "./given-facts.js";
import type { Written } from "./verify-offline.js";

export type PlannedUndo = { lacking: string[] } & (
  { sends: { call: string; args: JsonObject } } | { why: string; findings?: Finding[] }
);

/** The undo of a given write, once its records have come to be as `now` has them. */
export function planGivenUndo(
  { upstream, adapter: { names } }: CatalogTool,
  entry: ToolEntry,
  written: Written,
  outer: Context,
  now: readonly FactTable[],
): PlannedUndo {
  const { outcome, settled, evidence = [], findings, vars = outer.vars } = written;
  const facts = new GivenFacts(now);
  const lacking = (): string[] => [...written.lacking, ...facts.lacking];
  const refused = (why: string, found?: Finding[]): PlannedUndo => ({ why, findings: found, lacking: lacking() });
  if (!settled || outcome === "failed") return refused(`The write is ${settled ? outcome : "still in doubt"}.`);
  if (entry.undo.length === 0) return refused('It has no "undo".');
  const footprints = footprintsOf(entry, names, { args: vars.args as JsonObject, evidence, findings });
  if (footprints.length === 0) return refused("No read showed a change.");
  if (namesExistingRecord(entry, evidence, footprints)) return refused(EXISTED_ALREADY);

  const context = { ...outer, vars, facts };
  const read = readFootprints(entry, names, context, footprints);
  if ("error" in read) return refused(read.error);
  const conflicts = read.value.flatMap((each) => conflictsOf(each.footprint, each.now, []));
  if (conflicts.length > 0) return refused("Its record has changed since.", conflicts);
  const undo = declaredUndo(entry.undo, names, {
    ...context,
    vars: { ...vars, ...undoVars(read.value, "result" in vars) },
  });
  if ("error" in undo) return refused(undo.error);
  if (!undo.value) return refused('The "when" of its "undo" does not hold.');
  return { sends: { call: `${upstream}.${undo.value.tool}`, args: undo.value.args }, lacking: lacking() };
}
