import { canonical, type JsonObject } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Call } from "../../model/call.js";
import type { Evidence, Preview } from "../../model/evidence.js";
import { type CallRedactor, redactCall } from "../../redaction/call.js";
import { hiddenFieldsOf } from "../../redaction/lookups.js";
import { maskRecord } from "../../redaction/record.js";
import { MASK } from "../../redaction/secrets.js";
import { callsOfRun } from "../../store/calls.js";
import { replyVars } from "../../upstream/result-readings.js";
import { describeFinding } from "../../verify/describe-finding.js";
import { overlaps } from "../../verify/paths.js";
import { intendsChange } from "../../verify/scope.js";
import { conflictsOf } from "../../verify/undo/conflicts.js";
import { EXISTED_ALREADY, footprintsOf, namesExistingRecord } from "../../verify/undo/footprint.js";
import { declaredUndo, type Reading, restoreEvidence, undoVars } from "../../verify/undo/plan.js";
import type { GuardDeps } from "../deps.js";
import { readChangedRecords, type UndoneWrite } from "../facts/checks.js";
import { contextFromStoredCall, factsForStoredCall } from "../facts/stored-call.js";
import { nothingToUndo, type Refused, whyNotUndoable } from "./refusals.js";
import { planRowUndo } from "./rows.js";

const MAX_DESCRIBED = 5;

/** The call that would take a write back now. */
export interface UndoPlan {
  write: UndoneWrite;
  /** As `upstream.tool`. */
  tool: string;
  args: JsonObject;
  readings: Reading[];
  evidence: Evidence[];
  /** For a SQL write, in place of readings. */
  previews?: Preview[];
}

type Inverse = { tool: string; args: JsonObject };

/**
 * Reads the write's records, compares them with what it left, and works out the call that restores them. A preview of
 * a whole run names in `assumeUndone` the later writes that would go first.
 */
export async function planUndo(
  deps: GuardDeps,
  call: Call,
  assumeUndone: ReadonlySet<string> = new Set(),
): Promise<UndoPlan | Refused> {
  const refused = whyNotUndoable(call);
  if (refused) return refused;
  const checks = await contextFromStoredCall(deps, call, "lookup");
  if ("error" in checks) return { why: `Its checks could not be loaded: ${checks.error}.` };
  const write = { call, checks };
  if (call.rehearsal) {
    const planned = await planRowUndo(write, call.rehearsal, () =>
      laterUndone(deps, call, assumeUndone).then(evidenceOf),
    );
    if ("why" in planned) return { ...planned, ...shown(deps, call, [], planned) };
    return { write, tool: call.tool, readings: [], evidence: [], ...planned };
  }
  const declared = declarationsFor(deps, write);
  const unproved = whyUnproved(write, declared.entry);
  if (unproved) return unproved;

  const read = await readChangedRecords(write);
  if ("error" in read)
    return { ...shown(deps, call, [], { why: `Its record could not be read: ${read.error}` }), unreadable: true };
  const readings = read.value;
  const evidence = readings.map(restoreEvidence);
  const inverse =
    (await whyChanged(deps, call, readings, assumeUndone)) ?? (await render(deps, call, declared, readings));
  if ("why" in inverse) return shown(deps, call, evidence, inverse);
  // Reads come back with credentials masked, and writing the mask would destroy the real value.
  if (canonical(inverse.args).includes(MASK)) return { why: "The value to restore holds a secret that was masked." };
  return { write, tool: `${upstreamOf(call)}.${inverse.tool}`, args: inverse.args, readings, evidence };
}

/** Hides what today's policies, or those of its day, redact from the write. */
export function redactorOf({ registry }: GuardDeps, call: Call, evidence: Evidence[]): CallRedactor {
  const redact = hiddenFieldsOf(call, registry.access({ agent: call.agent, user: call.user }), registry.rulebook);
  return redactCall({ ...call, redact, evidence: [...call.evidence, ...evidence] });
}

function upstreamOf({ tool }: Call): string {
  return tool.slice(0, tool.indexOf("."));
}

/** Today's `undo`, so that one can be added or corrected after the fact, unless the tool's checks have changed too. */
function declarationsFor({ registry }: GuardDeps, { call, checks }: UndoneWrite) {
  const { rulebook } = registry;
  const adapter = rulebook.adapters.get(upstreamOf(call));
  const today = adapter?.tools.get(call.tool.slice(call.tool.indexOf(".") + 1))?.[call.entry ?? -1];
  const shape = ({ when, checks: all }: ToolEntry): string =>
    canonical([when?.source ?? null, all.map(({ read, forEach }) => [read.source, forEach?.source ?? null])]);
  return adapter && today && shape(today) === shape(checks.entry)
    ? { entry: today, names: adapter.names, rulebook }
    : { entry: checks.entry, names: checks.names, rulebook: checks.facts.scope.rulebook };
}

function whyUnproved({ call, checks: { entry, names } }: UndoneWrite, declared: ToolEntry): Refused | undefined {
  const footprints = footprintsOf(entry, names, call);
  const wasRead =
    entry.checks.some(intendsChange) &&
    call.evidence.length > 0 &&
    call.evidence.every(({ after }) => after !== undefined);
  if (footprints.length === 0 && wasRead && !call.unchecked) return nothingToUndo("no read showed a change");
  if (declared.undo.length === 0) return { why: `${call.tool} has no "undo" in its adapter.` };
  if (footprints.length === 0) return { why: "No check read what it changed, so a later change could not be seen." };
  if (namesExistingRecord(entry, call.evidence, footprints)) return { why: EXISTED_ALREADY };
  const drifted = footprints.some(({ fields, evidence }) =>
    fields.some(({ path }) => overlaps(evidence.drifted ?? [], path)),
  );
  return drifted && call.outcome === "mismatch"
    ? { why: "Its record has changed since it was first read back, so the wrong value may be somebody else's." }
    : undefined;
}

async function whyChanged(
  deps: GuardDeps,
  call: Call,
  readings: Reading[],
  assumeUndone: ReadonlySet<string>,
): Promise<Refused | undefined> {
  const conflicts = (takenBack: Evidence[], undoneFirst?: Evidence[]) =>
    readings.flatMap(({ footprint, now }) => conflictsOf(footprint, now, takenBack, undoneFirst));
  if (conflicts([]).length === 0) return undefined;
  const later = await laterUndone(deps, call, assumeUndone);
  const findings = conflicts(evidenceOf(later), evidenceOf(later.filter(({ id }) => assumeUndone.has(id))));
  return findings.length > 0 ? { why: "Its record has changed since.", findings } : undefined;
}

const evidenceOf = (calls: Call[]): Evidence[] => calls.flatMap(({ evidence }) => evidence);

/** The run's later writes that have been undone, and their undos, in order. */
async function laterUndone({ store }: GuardDeps, call: Call, assumeUndone: ReadonlySet<string>): Promise<Call[]> {
  const later: Call[] = [];
  for await (const other of callsOfRun(store, call.run, "writes")) {
    const takenBack = other.undoneBy !== undefined || assumeUndone.has(other.id);
    const isUndo = other.undoOf !== undefined && other.outcome === "verified";
    if ((takenBack || isUndo) && (other.sentAt ?? 0) >= (call.sentAt ?? 0)) later.push(other);
  }
  return later.sort((a, b) => (a.sentAt ?? 0) - (b.sentAt ?? 0));
}

async function render(
  deps: GuardDeps,
  call: Call,
  { entry, names, rulebook }: ReturnType<typeof declarationsFor>,
  readings: Reading[],
): Promise<Inverse | Refused> {
  const vars = undoVars(readings, call.delivery === "accepted");
  const facts = await factsForStoredCall(deps, call, rulebook, "lookup");
  const used = entry.undo.flatMap(({ when, args }) => [when ?? [], args.expressions].flat());
  const reply = call.delivery === "accepted" && call.reply ? replyVars(call.reply, entry, names, used) : undefined;
  const inverse = await facts.evaluate(
    (context) => declaredUndo(entry.undo, names, { ...context, vars: { ...context.vars, ...vars } }),
    { reply },
  );
  if ("error" in inverse) return { why: `Its "undo" could not be evaluated: ${inverse.error}` };
  return inverse.value ?? { why: `The "when" of ${call.tool}'s "undo" does not hold for this call.` };
}

function shown(deps: GuardDeps, call: Call, evidence: Evidence[], { why, findings }: Refused): Refused {
  const redactor = redactorOf(deps, call, evidence);
  const found = findings && redactor.findings(findings);
  const details = found?.slice(0, MAX_DESCRIBED).map(describeFinding) ?? [];
  return maskRecord({ why: [redactor.text(why), ...details].join(" "), findings: found }, deps.settings.secrets);
}
