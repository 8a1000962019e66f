import { excludedColumn, insertedValues, isDefault, setClause } from "./assignments.js";
import { type Parsed, type Token, tokensOf } from "./parser.js";
import { listOf, nodeOf, partsOf, someNode, textOf, walk } from "./tree.js";

// libpg-query cannot turn a tree back into text, so parts of an UPDATE are found among its tokens.

const CLAUSES = ["from", "where", "returning"];

/** Adds `range` to an UPDATE's FROM, and `condition` to its WHERE. */
export function withJoin({ text }: Parsed, range: string, condition: string): string {
  const bytes = Buffer.from(text);
  const clauses = clausesOf(tokensOf(text));
  const [from, where, returning] = CLAUSES.map((word) => clauses.find((token) => token.word === word));
  const end = returning?.start ?? bytes.length;
  return [
    bytes.subarray(0, where?.start ?? end),
    `${from ? "," : "from"} ${range} where ${condition} and (`,
    where ? bytes.subarray(where.end, end) : "true",
    ")",
    bytes.subarray(end),
  ].join("\n");
}

/**
 * What a SET gives a column. It can be evaluated on the old row alone, unless it has `reads`: then only in RETURNING,
 * where it means the same if none of those columns has changed.
 */
export type SetExpression = { column: string; expression: string; reads?: string[] };

/** Those of an UPDATE or an upsert that can be evaluated again. `alias` is what the statement calls its table. */
export function setExpressions(statement: Parsed, alias: string, columns: string[]): SetExpression[] {
  const { type, node, text, start } = statement;
  const readsOthers = node.fromClause !== undefined || node.withClause !== undefined;
  const bytes = Buffer.from(text);
  const tokens = tokensOf(text);
  const ends = [...clausesOf(tokens), ...tokens.filter(({ word, depth }) => word === "," && depth === 0)];
  const listed = (from: number, index: number): string => bytes.subarray(...listItem(tokens, from, index)).toString();

  return setClause(node).flatMap(({ name, val = null, indirection, location }): SetExpression[] => {
    const column = textOf(name);
    const equals = tokens.find((it) => it.start > Number(location) - start && it.word === "=" && it.depth === 0);
    if (indirection || !equals || !columns.includes(column)) return [];
    const { source, colno } = nodeOf(val, "MultiAssignRef") ?? {};
    const row = nodeOf(source, "RowExpr");
    const value = source ? listOf(row?.args)[Number(colno) - 1] : val;
    if (value === undefined || isDefault(value)) return [];

    const excluded = type === "InsertStmt" ? excludedColumn(value) : undefined;
    if (excluded !== undefined) {
      const inserted = insertedValues(statement, columns);
      const [only, other] = inserted.get(excluded) ?? [];
      const values = tokens.find(({ word, depth }) => word === "values" && depth === 0);
      if (!only || other || !values || isDefault(only) || someNode(only, (key) => key === "SubLink")) return [];
      if (!nodeOf(node.selectStmt, "SelectStmt")?.valuesLists) return [];
      return [{ column, expression: listed(values.end, [...inserted.keys()].indexOf(excluded)) }];
    }

    const end = Math.min(bytes.length, ...ends.map((it) => it.start).filter((at) => at > equals.start));
    const expression = row
      ? listed(Number(row.location) - start, Number(colno) - 1)
      : bytes.subarray(equals.end, end).toString();
    const names = [...walk(value)].flatMap(([key, { fields }]) => (key === "ColumnRef" ? [partsOf(fields)] : []));
    if (type === "InsertStmt" && names.some(([range]) => range === "excluded")) return [];
    if (!readsOthers) return [{ column, expression }];
    const reads = names.filter((parts) => parts.length === 1 || parts.includes(alias)).map((it) => it.at(-1) ?? "");
    return [{ column, expression, reads: reads.some((it) => it === alias || it === "*") ? columns : reads }];
  });
}

/** Where an item starts and ends, in the first bracketed list after `from`. */
function listItem(tokens: Token[], from: number, index: number): [number | undefined, number | undefined] {
  const at = tokens.findIndex(({ start, word }) => start >= from && word === "(");
  const outer = tokens[at]?.depth ?? 0;
  const marks = tokens.slice(at).filter(({ word, depth }) => depth === outer || (word === "," && depth === outer + 1));
  return [marks[index]?.end, marks[index + 1]?.start];
}

/** A keyword is a name after a dot or AS, and FROM also ends IS DISTINCT FROM. */
function clausesOf(tokens: Token[]): Token[] {
  const clauses = tokens.filter(
    ({ word, depth }, at) =>
      depth === 0 && CLAUSES.includes(word) && ![".", "as", "distinct"].includes(tokens[at - 1]?.word ?? ""),
  );
  const returning = clauses.findIndex(({ word }) => word === "returning");
  return returning === -1 ? clauses : clauses.slice(0, returning + 1);
}
