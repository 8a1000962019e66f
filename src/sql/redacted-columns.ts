import type { Json, JsonObject } from "../base/json.js";
import type { Parsed } from "./parser.js";
import { fieldsOf, listOf, nodeOf, nodesOf, partsOf, someNode, textOf, walk } from "./tree.js";

// Results are redacted by column name. So a redacted column may be selected under its own name, and used in no other
// way: any other use could rename it, compute from it, or test it.

export interface Redacted {
  /** In lower case. */
  columns: ReadonlySet<string>;
  /** Those that a table in reach has, so that its whole rows are as secret as they are. */
  inReach: readonly string[];
  /** Names that are a function of a row, and no column. */
  rowFunctions: ReadonlySet<string>;
}

const NAME_ONLY_RANGES = /^(unnest|generate_series|jsonb?_\w+|regexp_\w+)$/;

/** How the statement would get around redaction, if it could. */
export function redactionBypass({ type, node }: Pick<Parsed, "type" | "node">, redacted: Redacted): string | undefined {
  const root = type === "ExplainStmt" ? fieldsOf(nodeOf(node.query, "SelectStmt")) : node;
  const isRedacted = (name: string): boolean => redacted.columns.has(name.toLowerCase());
  const plain = plainlySelected(root);
  const ranges = rangeNames(root);
  const [secret] = redacted.inReach;
  for (const [key, fields] of walk({ SelectStmt: root })) {
    const used = columnsUsed(key, fields, plain).find(isRedacted) ?? jsonKeys(key, fields).find(isRedacted);
    if (used !== undefined) return `it uses the redacted column "${used}" other than by selecting it as it is`;
    if (secret === undefined) continue;
    const how = key === "ColumnRef" ? wholeRow(fields, plain, ranges, redacted) : byPosition(key, fields, isRedacted);
    if (how !== undefined) return `${how}, and a table that it reads has the redacted column "${secret}"`;
  }
  return undefined;
}

/** The column references that keep their names all the way to the result. */
function plainlySelected(root: JsonObject): Set<JsonObject> {
  const lists: (Json | undefined)[] = ["relation" in root ? fieldsOf(root.returningClause).exprs : root.targetList];
  for (const [key, fields] of walk(root)) {
    const exists = key === "SubLink" && fields.subLinkType === "EXISTS_SUBLINK";
    const inner = exists ? fields.subselect : key === "RangeSubselect" ? fields.subquery : fields.ctequery;
    lists.push(nodeOf(inner, "SelectStmt")?.targetList);
  }
  return new Set(
    lists
      .flatMap((list) => nodesOf(list, "ResTarget"))
      .flatMap(({ name, val }) => {
        const column = nodeOf(val, "ColumnRef");
        return column && (name === undefined || name === partsOf(column.fields).at(-1)) ? [column] : [];
      }),
  );
}

function rangeNames(root: JsonObject): Set<string> {
  const names = [...walk(root)].flatMap(([key, { relname, aliasname, ctename, functions, value }]) => [
    ...[relname, aliasname, ctename, key === "ReturningOption" ? value : ""].map(textOf),
    ...[...walk(functions)].flatMap(([, { funcname }]) => partsOf(funcname)),
  ]);
  return new Set([...names, ...("relation" in root ? ["excluded", "old", "new"] : [])]);
}

function columnsUsed(key: string, fields: JsonObject, plain: ReadonlySet<JsonObject>): string[] {
  if (key === "ColumnRef") return plain.has(fields) ? [] : partsOf(fields.fields).slice(-1);
  if (key === "A_Indirection") return partsOf(fields.indirection);
  if (key === "JoinExpr") return partsOf(fields.usingClause);
  if (key === "CommonTableExpr")
    return [fieldsOf(fields.search_clause).search_col_list, fieldsOf(fields.cycle_clause).cycle_col_list].flatMap(
      partsOf,
    );
  return key === "IndexElem" ? [textOf(fields.name)] : [];
}

/** The words of the literals with which a field is picked out of JSON. */
function jsonKeys(key: string, fields: JsonObject): string[] {
  const name = partsOf(fields.name ?? fields.funcname).at(-1) ?? "";
  const picks =
    key === "A_Indices" || key === "JsonFuncExpr" || /^(->>?|#>>?|@>|@[?@]|jsonb?_(extract|path).*)$/.test(name);
  if (!picks) return [];
  return [...walk(fields)].flatMap(([inner, { sval }]) =>
    inner === "sval" ? textOf(sval).split(/[^\p{L}\p{N}_]+/u) : [],
  );
}

function wholeRow(
  column: JsonObject,
  plain: ReadonlySet<JsonObject>,
  ranges: ReadonlySet<string>,
  { rowFunctions }: Redacted,
): string | undefined {
  const parts = partsOf(column.fields);
  const last = parts.at(-1) ?? "";
  // `t.c` is a column whatever else is called c, but `schema.t` may be a row.
  const isRow = ranges.has(last) && (parts.length === 1 || !ranges.has(parts.at(-2) ?? ""));
  const whole = last === "*" ? !plain.has(column) : isRow || (parts.length > 1 && rowFunctions.has(last));
  return whole ? `it uses whole rows (${parts.join(".")})` : undefined;
}

function byPosition(key: string, fields: JsonObject, isRedacted: (name: string) => boolean): string | undefined {
  if (fields.isNatural) return "it has a NATURAL JOIN";
  const renames = fieldsOf(fields.alias).colnames ?? fields.aliascolnames ?? fields.coldeflist;
  if (renames !== undefined && !makesOwnRows(key, fields)) return "it renames columns by position";
  const selectsSecret = nodesOf(fields.targetList, "ResTarget").some(({ val }) =>
    partsOf(nodeOf(val, "ColumnRef")?.fields).some((part) => part === "*" || isRedacted(part)),
  );
  const sorted = nodesOf(fields.sortClause, "SortBy").map((each) => each.node ?? null);
  const grouped = [...listOf(fields.groupClause), ...listOf(fields.distinctClause)];
  const isPosition = (item: Json): boolean =>
    nodeOf(item, "A_Const") !== undefined ||
    [nodeOf(item, "GroupingSet"), nodeOf(item, "RowExpr")].some((set) => someNode(set, (inner) => inner === "A_Const"));
  return selectsSecret && [...sorted, ...grouped].some(isPosition) ? "it sorts or groups by position" : undefined;
}

/** VALUES and the like have no table's columns to rename. */
function makesOwnRows(key: string, fields: JsonObject): boolean {
  if (key !== "RangeFunction")
    return nodeOf(fields.subquery ?? fields.ctequery, "SelectStmt")?.valuesLists !== undefined;
  return nodesOf(fields.functions, "List").every(({ items }) =>
    NAME_ONLY_RANGES.test(partsOf(nodeOf(listOf(items)[0], "FuncCall")?.funcname).join(".")),
  );
}
