import type { JsonObject } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Evidence, Preview } from "../../model/evidence.js";
import type { Rehearsal } from "../../model/rows.js";
import { inverseStatement } from "../../sql/inverse.js";
import { MAX_PREVIEWED_ROWS } from "../../verify/row-previews.js";
import { only, rowItem } from "../../verify/rows.js";
import { kindOf, rowConflicts, type RowFootprint, rowFootprints, whyNotInverse } from "../../verify/undo/rows.js";
import type { UndoneWrite } from "../facts/checks.js";
import { readRows, rehearsedRows } from "../facts/rows.js";
import { nothingToUndo, type Refused } from "./refusals.js";

// A SQL write is undone from its stored rows, by a statement that is rehearsed and read back as any other.

const PREVIEWED_AS = { insert: "delete", update: "update", delete: "add" } as const;

/** Reads the write's rows, and gives the statement that restores them if they are still as it left them. */
export async function planRowUndo(
  { call, checks }: UndoneWrite,
  rehearsal: Rehearsal,
  takenBack: () => Promise<Evidence[]>,
): Promise<{ args: JsonObject; previews: Preview[] } | Refused> {
  const { table, sideEffects } = rehearsal;
  const touched = Object.keys(sideEffects);
  if (touched.length > 0) return { why: `It had side effects on ${touched.join(", ")}, whose rows were not stored.` };
  const footprints = rowFootprints(rehearsal, call.evidence);
  const [kind, other] = new Set(footprints.map(kindOf));
  if (!kind) return nothingToUndo("it left every row as it was");
  if (other) return { why: "It inserted some rows and updated others, which no one statement can take back." };
  if (kind === "delete" && table.partlyHidden)
    return { why: "The database role may not read every column, so the deleted rows were not stored whole." };

  const read = await readRows(
    checks.facts,
    call,
    footprints.map(({ evidence }) => evidence),
  );
  if ("error" in read) return { why: `Its rows could not be read: ${read.error}`, unreadable: true };
  const isChanged = rowConflicts(footprints, read.value, []).length > 0;
  const findings = isChanged ? rowConflicts(footprints, read.value, await takenBack()) : [];
  if (findings.length > 0) return { why: "Its rows have changed since.", findings };

  const rows = footprints.map(({ evidence, before }) => {
    const { key, exact } = rowItem(evidence);
    return { key, row: before ? only({ ...before, ...exact }, Object.keys(before)) : {} };
  });
  return {
    args: inverseStatement(table, kind, rows),
    previews: footprints.slice(0, MAX_PREVIEWED_ROWS).map(previewOf),
  };
}

/** Why the undo, now that it has been rehearsed, must not be sent. */
export function whyNotSent({ rehearsal, evidence }: Call, undo: Call): Refused | undefined {
  if (!rehearsal || !undo.rehearsal) return undefined;
  const why = whyNotInverse(rowFootprints(rehearsal, evidence), undo.rehearsal, rehearsedRows(undo));
  return why === undefined ? undefined : { why };
}

function previewOf(footprint: RowFootprint): Preview {
  const { evidence, left, before } = footprint;
  return { record: evidence.record ?? "", change: PREVIEWED_AS[kindOf(footprint)], now: left, becomes: before };
}
