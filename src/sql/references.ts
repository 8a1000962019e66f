import type { Json } from "../base/json.js";
import { partsOf, textOf, walk } from "./tree.js";

/** With no schema it is found on the search path. "*" is any schema. */
export type Name = { schema?: string | undefined; name: string };

/** All the names through which SQL could run code. Only the database knows what they stand for. */
export interface References {
  functions: Name[];
  /** `t.f` and `(x).f` are a column, or else the call `f(t)`. `ofRow` if the left side is known to be a row. */
  attributes: { name: string; ofRow: boolean }[];
  relations: Name[];
  types: string[];
  operators: string[];
}

/** IN, BETWEEN, CASE, USING, DISTINCT and ORDER BY use these without spelling them. */
const IMPLIED_OPERATORS = ["=", "<>", "<", ">", "<=", ">="];
/** Syntax to our parser, and plain calls to an older server. */
const NEWER_SYNTAX = `json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar
  json_serialize json_value merge_action`.split(/\s+/);

export function referencesIn(tree: Json): References {
  const found: References = { functions: [], attributes: [], relations: [], types: [], operators: [] };
  const columns: string[] = [];
  let scalarRanges = false;
  for (const [key, node] of walk(tree)) {
    if (key === "FuncCall") found.functions.push(nameOf(partsOf(node.funcname)));
    if (key === "RangeTableSample") found.functions.push(nameOf(partsOf(node.method)));
    if (key === "RangeFunction") scalarRanges = true;
    if (key === "ColumnRef") columns.push(...partsOf(node.fields).slice(1));
    if (key === "A_Indirection") found.attributes.push(...partsOf(node.indirection).map(ofAnything));
    if (key === "typeName" || key === "TypeName") found.types.push(...partsOf(node.names).slice(-1));
    if (/^(Json[A-Z]|MergeSupportFunc)/.test(key)) found.functions.push(...NEWER_SYNTAX.map((name) => ({ name })));
    if ("relname" in node)
      found.relations.push({ schema: textOf(node.schemaname) || undefined, name: textOf(node.relname) });
    const operator = key === "A_Expr" ? node.name : (node.operName ?? node.useOp);
    found.operators.push(...partsOf(operator).filter((part) => /^[^\w\s]+$/.test(part)));
  }
  for (const name of new Set(columns)) found.attributes.push({ name, ofRow: !scalarRanges });
  found.operators = [...new Set([...found.operators, ...IMPLIED_OPERATORS])];
  return found;
}

const WORD = /(\.\s*)?(?:"((?:[^"]|"")+)"|([\p{L}_][\p{L}\p{N}_$]*))(?=(\s*(?:\(|\/\*|--))?)/gu;

/** For the body of a function, which may be in PL/pgSQL: every word counts as whatever it could be. */
export function referencesInSource(source: string): References & { words: string[] } {
  const words = [...source.matchAll(WORD)].map(([, dot, quoted, plain = "", bracket]) => ({
    name: quoted?.replaceAll('""', '"') ?? plain.toLowerCase(),
    isAttribute: dot !== undefined,
    isCall: bracket !== undefined,
  }));
  const names = [...new Set(words.map(({ name }) => name))];
  return {
    words: names,
    functions: words.filter(({ isCall }) => isCall).map(({ name }) => ({ schema: "*", name })),
    attributes: words.filter(({ isAttribute }) => isAttribute).map(({ name }) => ofAnything(name)),
    relations: names.map((name) => ({ schema: "*", name })),
    types: names,
    operators: [...(source.match(/[-+*/<>=~!@#%^&|`?]+/g) ?? []), ...IMPLIED_OPERATORS],
  };
}

function nameOf(parts: string[]): Name {
  return { schema: parts.at(-2), name: parts.at(-1) ?? "" };
}

function ofAnything(name: string): References["attributes"][number] {
  return { name, ofRow: false };
}
