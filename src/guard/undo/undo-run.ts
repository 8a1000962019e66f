import { Refusal } from "../../base/refusal.js";
import type { Voter } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import type { RunUndo, UndoEntry } from "../../model/undo.js";
import { redactCall } from "../../redaction/call.js";
import { maskRecord } from "../../redaction/record.js";
import { callsOfRun, findCall } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import { describeFinding } from "../../verify/describe-finding.js";
import type { GuardDeps } from "../deps.js";
import { settled } from "../lifecycle/settled.js";
import { dropDeferred } from "../runs/deferred.js";
import { leavesRoomForAnother, type Refused, requireOtherApprover } from "./refusals.js";
import { tryUndo } from "./undo-call.js";

/** An approver's undo of a run. */
export async function undoRun(deps: GuardDeps, id: string, by: Voter): Promise<RunUndo> {
  const run = await storedRun(deps, id);
  requireOtherApprover(by, run);
  if (!run.verdict) await dropDeferred(deps, run.id, `${by.id} has undone its run.`);
  return undoWrites(deps, run, by);
}

export async function storedRun({ store }: GuardDeps, id: string): Promise<Run> {
  const run = await getRun(store.db, id);
  if (!run) throw new Refusal("not_found", "There is no such run.");
  return run;
}

/** Undoes a run's writes, newest first. Begun again after a crash, it reports what is done and does the rest. */
export async function undoWrites(deps: GuardDeps, run: Run, by?: Voter): Promise<RunUndo> {
  const report: RunUndo = { restored: [], not_restored: [] };
  for (const { id, tool } of await writesNewestFirst(deps, run.id)) {
    const result = await undoOnce(deps, id, by);
    if (!("state" in result)) {
      const { why, findings, unchanged } = result;
      if (!unchanged) report.not_restored.push({ call: id, tool, why, ...(findings?.length && { findings }) });
    } else if (result.outcome === "verified") report.restored.push({ call: id, tool, ...outcomeOf(result) });
    else report.not_restored.push({ call: id, tool, ...outcomeOf(result), ...shortfallOf(result) });
  }
  const shown = maskRecord(report, deps.settings.secrets);
  const ids = (entries: UndoEntry[]): string[] => entries.map(({ call }) => call);
  const entry = { id: run.id, by: by?.id, restored: ids(shown.restored), not_restored: ids(shown.not_restored) };
  await deps.store.write(async (tx) => tx.audit("run.undone", entry));
  return shown;
}

/** A repeat of one of the run's own writes is left out, since that write is there. */
export async function writesNewestFirst(
  { store, batch }: GuardDeps,
  run: string,
): Promise<Pick<Call, "id" | "tool">[]> {
  await batch.flush();
  const writes = new Map<string, { id: string; tool: string; at: number }>();
  for await (const { id, tool, sentAt, createdAt, undoOf, repeatOf } of callsOfRun(store, run, "writes")) {
    if (undoOf === undefined && !writes.has(repeatOf ?? "")) writes.set(id, { id, tool, at: sentAt ?? createdAt });
  }
  return [...writes.values()].sort((a, b) => a.at - b.at).reverse();
}

/** The write's undo: the one that it has, whichever process began it, or else a new one. */
async function undoOnce(deps: GuardDeps, id: string, by: Voter | undefined): Promise<Call | Refused> {
  const write = await settled(deps, id);
  if (!write) return { why: "It is no longer stored." };
  const earlier = write.lastUndo === undefined ? undefined : await settled(deps, write.lastUndo);
  // Nobody is asking again, so what was sent, denied or refused stays so.
  const mayRetry = by !== undefined || (earlier?.outcome === "failed" && earlier.claims.tried === false);
  if (earlier && !(mayRetry && leavesRoomForAnother(earlier))) return earlier;
  const result = await tryUndo(deps, write, by);
  if ("state" in result) return result;
  const overtaken = (await findCall(deps.store, id))?.lastUndo;
  const other = overtaken === undefined || overtaken === write.lastUndo ? undefined : await settled(deps, overtaken);
  return other && !leavesRoomForAnother(other) ? other : result;
}

function outcomeOf({ id, outcome }: Call): Pick<UndoEntry, "undo" | "outcome"> {
  return { undo: id, outcome };
}

function shortfallOf(undo: Call): Pick<UndoEntry, "why" | "findings"> {
  if (undo.outcome === "held") return { why: `Its undo is held for approval (${undo.approval}).` };
  const shown = redactCall(undo);
  const findings = shown.findings(undo.findings);
  const denial = shown.rules(enforced(undo.rules)).find(({ then }) => then === "deny");
  const detail = denial
    ? (denial.message ?? `The rule "${denial.id}" denies it.`)
    : findings[0]
      ? describeFinding(findings[0])
      : shown.text(undo.why ?? undo.upstreamError ?? "");
  return { why: `Its undo ended ${undo.outcome}. ${detail}`.trim(), ...(findings.length > 0 && { findings }) };
}
