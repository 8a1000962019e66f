import type { Json } from "../../base/json.js";
import type { RowChange, StatementEffects } from "../../model/rows.js";
import * as values from "../../sql/assignments.js";
import type { Parsed } from "../../sql/parser.js";
import { StatementRefused } from "../../sql/statement.js";
import { fieldsOf, quoteName, textOf } from "../../sql/tree.js";
import { type SetExpression, setExpressions } from "../../sql/update-text.js";
import type { Column, Relation } from "./catalog.js";
import { isNamed, type Reach } from "./reach.js";

/** What is known of a write before it runs. */
export interface WritePlan extends Omit<StatementEffects, "sideEffects"> {
  statement: Parsed;
  kind: RowChange["kind"];
  target: Relation;
  /** What the statement calls its table, quoted. */
  alias: string;
  /** Those that the role may read. */
  columns: Column[];
  /** What it sets, if a trigger could put something else there. */
  sets: SetExpression[];
}

const KINDS: Record<string, WritePlan["kind"]> = { InsertStmt: "insert", UpdateStmt: "update", DeleteStmt: "delete" };

/** Throws StatementRefused if the rows of its table cannot be shown and found again. Undefined if there is no such table. */
export function planWrite(statement: Parsed, reach: Reach): WritePlan | undefined {
  const { schemaname, relname, alias } = fieldsOf(statement.node.relation);
  const name = { schema: textOf(schemaname) || undefined, name: textOf(relname) };
  const target = reach.relations.find((relation) => isNamed(name, relation));
  if (!target) return undefined;
  const all = target.columns ?? [];
  const columns = all.filter(({ readable }) => readable);
  const inserted = values.insertedValues(statement, names(all));
  const updated = values.updatedValues(statement);
  const kind = KINDS[statement.type] ?? "update";
  const why = whyNotWritable(target, kind, updated, [...inserted.keys(), ...updated.keys()]);
  if (why !== undefined) throw new StatementRefused(`${target.root} cannot be changed with this tool: ${why}.`);

  const key = (target.key ?? []).map((column) => ({ column, type: all.find((it) => it.name === column)?.type ?? "" }));
  const insert = kind === "insert" ? generatedColumns(target, inserted, undefined) : [];
  const called = textOf(fieldsOf(alias).aliasname) || target.name;
  return {
    statement,
    kind,
    target,
    columns,
    alias: quoteName(called),
    sets: target.hasBeforeTrigger && updated.size > 0 ? setExpressions(statement, called, names(all)) : [],
    table: {
      name: target.root,
      relation: `${quoteName(target.schema)}.${quoteName(target.name)}`,
      columns: columns.map(({ name, type, computed }) => ({ name, type, ...(computed && { computed }) })),
      ...(columns.length < all.length && { partlyHidden: true }),
      key,
    },
    assigned: { insert: [...inserted.keys()], update: [...updated.keys()] },
    generated: { insert, update: updated.size > 0 ? generatedColumns(target, updated, insert) : [] },
    deltas: [...updated].filter(([, given]) => given.some(values.readsColumns)).map(([column]) => column),
  };
}

const names = (columns: Column[]): string[] => columns.map(({ name }) => name);

function whyNotWritable(
  { kind, builtin, key, columns, hasRules, hasHeirs }: Relation,
  write: WritePlan["kind"],
  updated: values.Assignments,
  assigned: string[],
): string | undefined {
  if (kind === "v") return "it is a view, which has no key. Write to the table behind it";
  if (builtin || (kind !== "r" && kind !== "p")) return "it is not an ordinary table";
  if (key === null) return "it has no primary key, so its rows cannot be read back";
  if (hasRules) return "it has rewrite rules (CREATE RULE), which hide what a statement does";
  if (hasHeirs) return "other tables inherit from it, so its key does not identify a row";
  if (write === "insert" && key.some((column) => updated.has(column) && !keeps(column, updated)))
    return "ON CONFLICT DO UPDATE may not set its key. Use an UPDATE for that";
  const hidden = columns?.find(({ name, readable }) => !readable && [...key, ...assigned].includes(name));
  return hidden && `the database role may not read its column "${hidden.name}" (permission denied)`;
}

/** Whether an upsert sets the column to the value that it has already. */
function keeps(column: string, updated: values.Assignments): boolean {
  return updated.get(column)?.every((value) => values.excludedColumn(value) === column) ?? true;
}

/**
 * The columns whose values may differ between the rehearsal and the commit. Any other difference is stale, so that a
 * random amount cannot pass for the one that was approved. `ofInsert` is set for the rows that a statement updates.
 */
function generatedColumns(target: Relation, given: values.Assignments, ofInsert: string[] | undefined): string[] {
  const isNew = ofInsert === undefined;
  const isGenerated = ({ name, category, typeName, defaultVaries }: Column): boolean => {
    const isTime = category === "D";
    const byTrigger =
      target.hasBeforeTrigger && (isTime || typeName === "uuid" || (isNew && !!target.key?.includes(name)));
    const varies = (value: Json): boolean =>
      (values.isDefault(value) && defaultVaries) ||
      (isTime && values.readsClock(value)) ||
      values.makesUuid(value) ||
      Boolean(ofInsert?.includes(values.excludedColumn(value) ?? ""));
    return given.get(name)?.some(varies) ?? (byTrigger || (isNew && defaultVaries));
  };
  const columns = target.columns ?? [];
  const generated = columns.filter((column) => !column.computed && isGenerated(column));
  // A computed column follows from the others.
  return names(generated.length > 0 ? [...generated, ...columns.filter(({ computed }) => computed)] : []);
}
