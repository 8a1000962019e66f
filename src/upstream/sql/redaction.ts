import { stepsOf } from "../../redaction/fields.js";
import type { Parsed } from "../../sql/parser.js";
import { redactionBypass } from "../../sql/redacted-columns.js";
import { StatementRefused } from "../../sql/statement.js";
import type { Reach } from "./reach.js";

/** They hold samples of every column's values. */
const STATISTICS = /^pg_(stats|statistic)(_ext.*)?$/;

/** Throws StatementRefused if the statement could show a redacted field under another name, or test its value. */
export function refuseRedactionBypass(statement: Parsed, reach: Reach, fields: readonly string[]): void {
  if (fields.length === 0) return;
  const all = reach.relations.flatMap(({ columns }) => (columns ?? []).map(({ name }) => name));
  const existing = new Set(all.map((name) => name.toLowerCase()));
  // In `card.number`, the first step may be a column that holds JSON.
  const columns = new Set(
    fields.flatMap((field) => [
      field.toLowerCase(),
      ...stepsOf(field).filter((step, at, steps) => existing.has(step) || at === steps.length - 1),
    ]),
  );
  const redacted = {
    columns,
    inReach: [...columns].filter((name) => existing.has(name)),
    rowFunctions: new Set(reach.rowFunctions.filter((name) => !isColumnOfAll(name, reach))),
  };
  const statistics = reach.relations.find(({ builtin, name }) => builtin && STATISTICS.test(name));
  const opaque = reach.bodies.find(({ words }) =>
    words.some((word) => columns.has(word) || holdsRedacted(word, reach, columns)),
  );
  const why =
    redactionBypass(statement, redacted) ??
    reach.views.flatMap(
      ({ name, query }) => redactionBypass(query, redacted)?.replace(/^it/, `the view ${name}`) ?? [],
    )[0] ??
    (statistics && `${statistics.name} shows values of redacted columns`) ??
    (opaque && `the function ${opaque.name} could read a redacted column`);
  if (why !== undefined)
    throw new StatementRefused(`The statement is refused, because ${why}. Name the other columns that you need.`);
}

function isColumnOfAll(name: string, { relations }: Reach): boolean {
  return relations.every(({ columns }) => columns?.some((column) => column.name === name));
}

function holdsRedacted(table: string, { relations }: Reach, redacted: ReadonlySet<string>): boolean {
  return relations.some(
    ({ name, columns }) => name === table && columns?.some((column) => redacted.has(column.name.toLowerCase())),
  );
}
