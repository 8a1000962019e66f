import type { JournaledCall } from "../../model/call.js";
import type { Trial } from "../../model/rows.js";
import { rowsDigest } from "../../verify/row-previews.js";
import { rowEvidence } from "../../verify/rows.js";
import { rehearsedRows } from "../facts/rows.js";
import { commit } from "../lifecycle/commit.js";
import { withDetails } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";

/**
 * The last step before a COMMIT. If the statement has done what it did in its rehearsal, its rows and the id of its
 * transaction are stored, so that any process can ask what became of it. If not, the call is marked as `differed`.
 */
export async function prepareCommit(
  { deps, mode, tool, progress }: CallContext,
  call: JournaledCall,
  trial: Trial,
  transaction: string,
): Promise<JournaledCall> {
  const { changes, overridden: _, exact: __, doubted: ___, ...effects } = trial;
  const earlier = call.rehearsal;
  const rehearsal = { ...effects, seen: earlier?.seen ?? "" };
  const same =
    earlier && rowsDigest(earlier, rehearsedRows(call), "whole rows") === rowsDigest(effects, changes, "whole rows");
  if (!same && mode !== "observe")
    return withDetails(call, { rehearsal: { ...(earlier ?? rehearsal), differed: true } });

  const event = {
    type: "committing",
    rehearsal: { ...rehearsal, transaction },
    evidence: rowEvidence(tool.upstream, trial),
  } as const;
  const stored = await deps.store.write((tx) => commit(deps, tx, call, event));
  progress.reach({ at: "sent", call: stored });
  return stored;
}
