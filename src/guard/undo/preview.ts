import type { Json } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Preview } from "../../model/evidence.js";
import type { UndoPreview } from "../../model/undo.js";
import { maskRecord } from "../../redaction/record.js";
import { overlaps, pruned } from "../../verify/paths.js";
import type { Footprint } from "../../verify/undo/footprint.js";
import type { GuardDeps } from "../deps.js";
import { prepareUndo } from "./context.js";
import { planUndo, redactorOf } from "./plan.js";
import { storedCall, whyTaken } from "./undo-call.js";
import { storedRun, writesNewestFirst } from "./undo-run.js";

// A preview reads the live records and sends nothing. Rules are evaluated only when the undo is asked for.

export async function previewCallUndo(deps: GuardDeps, id: string): Promise<UndoPreview> {
  return (await previewOf(deps, await storedCall(deps, id), new Set())).preview;
}

/** Newest first, without the calls that changed nothing. */
export async function previewRunUndo(deps: GuardDeps, id: string): Promise<UndoPreview[]> {
  const previews: UndoPreview[] = [];
  const undone = new Set<string>();
  for (const write of await writesNewestFirst(deps, (await storedRun(deps, id)).id)) {
    const { preview, unchanged } = await previewOf(deps, await storedCall(deps, write.id), undone);
    if (!unchanged) previews.push(preview);
    if (preview.sends) undone.add(write.id);
  }
  return previews;
}

async function previewOf(
  deps: GuardDeps,
  write: Call,
  assumeUndone: ReadonlySet<string>,
): Promise<{ preview: UndoPreview; unchanged?: true }> {
  const about = { call: write.id, tool: write.tool };
  const planned = (await whyTaken(deps, write)) ?? (await planUndo(deps, write, assumeUndone));
  const prepared = "why" in planned ? planned : await prepareUndo(deps, planned);
  if ("why" in prepared) {
    const { why, findings, unchanged } = prepared;
    return { preview: { ...about, previews: [], why, findings }, unchanged };
  }
  const { plan, details } = prepared;
  const shown = redactorOf(
    deps,
    { ...write, args: details.args, secrets: details.secrets, redact: details.redact ?? [] },
    plan.evidence,
  );
  const previews = (plan.previews ?? plan.readings.flatMap(({ footprint }) => changesOf(footprint))).map((each) => ({
    ...each,
    record: shown.text(each.record),
    now: shown.value(each.now),
    becomes: shown.value(each.becomes),
  }));
  const preview = { ...about, sends: { tool: plan.tool, args: shown.value(details.args) }, previews };
  return { preview: maskRecord(preview, deps.settings.secrets) };
}

function changesOf({ evidence, fields, added }: Footprint): Preview[] {
  const { record = "", before = null, after = null } = evidence;
  if (added.length > 0)
    return added.map((item) => ({ record: `an item of ${record}`, change: "delete", now: item, becomes: null }));
  const paths = fields.map(({ path }) => path);
  const only = (value: Json): Json => pruned(value, (path) => overlaps(paths, path));
  const change = before === null ? "delete" : after === null ? "add" : "update";
  return [{ record, change, now: only(after), becomes: only(before) }];
}
