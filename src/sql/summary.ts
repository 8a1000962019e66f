import { isObject, type Json, type JsonObject } from "../base/json.js";
import { BUILTIN_OPERATORS, BUILTIN_TYPES, HARMLESS_VOLATILE, PURE_FUNCTIONS } from "./builtins.js";
import { type Parsed, parseSql } from "./parser.js";
import { referencesIn } from "./references.js";
import { whyNotRead, writesIn } from "./statement.js";
import { fieldsOf, listOf, nodeOf, nodesOf, partsOf, someNode, textOf } from "./tree.js";

export type SqlSummary = { kind: string; tables: string[]; read_only: boolean };

/** `t.f` may be a call. These are PostgreSQL's own functions that act, and that take one argument. */
const ACTING_ATTRIBUTE = /^(pg_|lo_|brin_|gin_|dblink|nextval$|setseed$|ts_stat$)/;
const RELATION_KINDS = ["OBJECT_TABLE", "OBJECT_VIEW", "OBJECT_MATVIEW", "OBJECT_FOREIGN_TABLE"];
const KINDS: Record<string, string> = {
  VariableSetStmt: "set",
  VariableShowStmt: "show",
  IndexStmt: "create",
  ViewStmt: "create",
  RuleStmt: "create",
  DefineStmt: "create",
  CompositeTypeStmt: "create",
  RenameStmt: "alter",
};

/** What `sql(text)` gives in an expression. It sees the text alone, and no database. */
export function summarizeSql(text: string): SqlSummary {
  const parsed = parseSql(text);
  const statements = "error" in parsed ? [] : parsed.statements;
  const [first, second] = statements;
  if (!first) return { kind: "invalid", tables: [], read_only: false };
  return {
    kind: second ? "multiple" : kindOf(first),
    tables: [...new Set(statements.flatMap(({ type, node }) => tablesIn({ [type]: node }, [])))],
    read_only: !second && whyNotRead(first) === undefined && runsOnlyBuiltins(first.node),
  };
}

/** A statement that wraps a write is of that write's kind, so that a rule on `kind` is not fooled by the wrapping. */
function kindOf({ type, node }: Parsed): string {
  const onlyPlans = type === "ExplainStmt" && !nodesOf(node.options, "DefElem").some(isAnalyze);
  const [write, other] = new Set(onlyPlans ? [] : writesIn({ [type]: node }));
  if (other) return "multiple";
  if (!write && !onlyPlans && someNode(node, (key) => key === "intoClause")) return "create";
  return (
    KINDS[type] ??
    /^[A-Z][a-z]+/
      .exec(write ?? type)?.[0]
      .toLowerCase()
      .replace(/db$/, "") ??
    "other"
  );
}

const isAnalyze = ({ defname }: JsonObject): boolean => defname === "analyze";

function runsOnlyBuiltins(node: JsonObject): boolean {
  const { functions, attributes, types, operators } = referencesIn(node);
  const isForeign = (parts: string[]): boolean => parts.length > 1 && parts[0] !== "pg_catalog";
  return (
    functions.every(
      ({ schema = "pg_catalog", name }) =>
        schema === "pg_catalog" && (PURE_FUNCTIONS.has(name) || HARMLESS_VOLATILE.has(name)),
    ) &&
    attributes.every(({ name }) => !ACTING_ATTRIBUTE.test(name)) &&
    types.every((name) => BUILTIN_TYPES.has(name)) &&
    operators.every((name) => BUILTIN_OPERATORS.has(name)) &&
    !someNode(node, (key, fields) =>
      key === "A_Indirection"
        ? partsOf(fields.indirection).some((part) => part !== "" && part !== "*")
        : [fields.names, fields.name, fields.operName, fields.useOp].some((name) => isForeign(partsOf(name))),
    )
  );
}

/** `ctes` are the names that WITH clauses have given so far, which hide tables of the same name. */
function tablesIn(value: Json | undefined, ctes: readonly string[], key = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => tablesIn(item, ctes));
  if (!isObject(value) || key === "LockingClause") return [];
  if ("relname" in value) {
    const name = [value.catalogname, value.schemaname, value.relname].map(textOf).filter(Boolean).join(".");
    return key === "RangeVar" && value.schemaname === undefined && ctes.includes(name) ? [] : [name];
  }
  if (key === "DropStmt" && RELATION_KINDS.includes(textOf(value.removeType)))
    return listOf(value.objects).map((name) => partsOf(nodeOf(name, "List")?.items).join("."));

  const { withClause, ...rest } = value;
  const { ctes: list, recursive } = fieldsOf(withClause);
  const definitions = nodesOf(list, "CommonTableExpr");
  const names = definitions.map(({ ctename }) => textOf(ctename));
  const visible = (count: number): readonly string[] => (count > 0 ? [...ctes, ...names.slice(0, count)] : ctes);
  return [
    ...definitions.flatMap(({ ctequery }, index) => tablesIn(ctequery, visible(recursive ? names.length : index))),
    ...Object.entries(rest).flatMap(([name, inner]) => tablesIn(inner, visible(names.length), name)),
  ];
}
