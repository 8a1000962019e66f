import { type FactTable, ROW_FACTS } from "../../expr/facts.js";
import type { Call, EarlyResult } from "../../model/call.js";
import type { Trial } from "../../model/rows.js";
import { fieldsBelow } from "../../redaction/fields.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { loadParser } from "../../sql/parser.js";
import { refusalOf } from "../../sql/statement.js";
import { textOf } from "../../sql/tree.js";
import { wordsOf } from "../../upstream/attempt.js";
import { builtInClass } from "../../upstream/classify.js";
import type { NotRun, Rehearser } from "../../upstream/rehearser.js";
import { rowsDigest } from "../../verify/row-previews.js";
import { denial } from "../lifecycle/early-results.js";
import { withDetails } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";
import { evaluatePolicy } from "./evaluate-policy.js";
import { addRowLocks, rowLocks, waitForRowLocks } from "./row-locks.js";
import type { Draft, StepResult } from "./step.js";

/** Refuses a statement for its text, and a query for what it could call or reveal. It runs nothing. */
export async function checkStatement(context: CallContext, { call }: Draft): Promise<StepResult> {
  const { name } = context.tool;
  const database = name === "query" || name === "execute" ? context.facts.databaseOf(call.tool) : undefined;
  if (!database) return {};
  const redact = redactedColumns(context, call);
  if (name === "execute") {
    await loadParser();
    const refused = refusalOf(name, textOf(call.args.sql));
    return { details: { redact }, stop: refused === undefined ? undefined : stopFor(context, { refused }) };
  }
  const notRun = await database.checkQuery(call.args, redact, context.facts.leftMs);
  return { details: { redact }, stop: notRun && stopFor(context, notRun) };
}

/** Tries a write in a transaction that is rolled back, and locks its rows. Rules then see what it would do. */
export async function rehearse(context: CallContext, { call: given }: Draft): Promise<StepResult> {
  const database = context.tool.name === "execute" ? context.facts.databaseOf(given.tool) : undefined;
  if (!database || context.mode === "observe") return {};
  const redact = redactedColumns(context, given);
  const call = withDetails(given, { redact, rehearsal: undefined, facts: withoutRows(given.facts) });

  const { details, policy } = await evaluatePolicy(context, { call });
  const rules = policy.assessment.hits.filter(({ error }) => error === undefined);
  if (policy.denied && rules.some(({ then }) => then === "deny")) {
    const facts = withoutRows(details?.facts ?? {});
    return { details: { ...details, facts, rehearsal: undefined }, stop: { outcome: "denied", rules } };
  }

  const tried = await lockedTrial(context, database, call);
  if ("outcome" in tried) return { stop: tried };
  const { changes, overridden: _, exact: __, doubted: ___, ...effects } = tried.trial;
  if (changes.length === 0) return { stop: matchedNoRow(context, tried.trial) };
  const facts = { ...call.facts, changes: { value: changes }, side_effects: { value: effects.sideEffects } };
  const rehearsal = { ...effects, seen: rowsDigest(effects, changes, "shown") };
  return { details: { redact, facts, rehearsal, locks: tried.locks }, summary: summaryOf(tried.trial) };
}

/** A trial counts only if its rows were locked before it let go of them. If another write has one, it is made again. */
async function lockedTrial(
  context: CallContext,
  database: Rehearser,
  call: Call,
): Promise<{ trial: Trial; locks: string[] } | EarlyResult> {
  // An undo is our own statement, and restores redacted columns too.
  const redacted = context.undo ? [] : call.redact;
  for (let held = call.locks; ;) {
    const tried = await database.rehearse(call.args, redacted, context.facts.leftMs, async (trial) => {
      const rows = rowLocks(context, call, trial);
      return { trial, rows, locked: await addRowLocks(context, call, held, rows) };
    });
    if (!("value" in tried)) return stopFor(context, tried);
    const { trial, rows, locked } = tried.value;
    if (locked) return { trial, locks: [...new Set([...held, ...rows])] };
    held = [...new Set([...rows, ...call.locks])];
    const blocked = await waitForRowLocks(context, call, held);
    if (blocked) return blocked;
  }
}

/** What is redacted from one of the two tools must not come out through the other. `accounts.ssn` names a column too. */
function redactedColumns({ access, tool }: CallContext, call: Call): string[] {
  const fields = [...call.redact, ...["query", "execute"].flatMap((it) => access.redactions(`${tool.upstream}.${it}`))];
  if (fields.length === 0) return fields;
  return [...new Set([...fields, ...fieldsBelow(fields, textOf(call.args.sql))])];
}

function withoutRows(facts: FactTable): FactTable {
  return Object.fromEntries(Object.entries(facts).filter(([key]) => !ROW_FACTS.some((name) => name === key)));
}

function stopFor({ deps }: CallContext, notRun: NotRun): EarlyResult {
  if ("refused" in notRun) return denial("sql", notRun.refused);
  const why = `PostgreSQL: ${maskSecrets(wordsOf(notRun.failure), deps.settings.secrets)}.`;
  return { outcome: "failed", class: builtInClass(notRun.failure, "sql"), why };
}

function matchedNoRow({ approval }: CallContext, { table, sideEffects }: Trial): EarlyResult {
  const diverted = Object.keys(sideEffects).length > 0 ? " What its triggers did was rolled back." : "";
  const why = `The statement matched no row: it would change 0 rows of ${table.name}.${diverted}`;
  return approval ? { outcome: "rejected", reason: "stale", why } : { outcome: "failed", class: "not_found", why };
}

function summaryOf({ table, changes, sideEffects }: Trial): string {
  const rows = (count: number): string => `${count} ${count === 1 ? "row" : "rows"}`;
  const parts = (["insert", "update", "delete"] as const).flatMap((kind) => {
    const { length } = changes.filter((change) => change.kind === kind);
    return length > 0 ? [`${kind.toUpperCase()} ${rows(length)}`] : [];
  });
  const further = Object.values(sideEffects).reduce((sum, count) => sum + count, 0);
  return `${parts.join(" and ")} in ${table.name}${further > 0 ? `, and ${rows(further)} by cascades and triggers` : ""}`;
}
