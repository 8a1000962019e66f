import { isObject } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import type { Names } from "../expr/types.js";
import { adapterSchema, type AdapterFile, type LookupFile } from "./adapter-schema.js";
import { type Compiler, parseSignature, withLets } from "./compiler.js";
import type { Document } from "./document.js";
import type { Adapter, Lookup } from "./rulebook.js";
import { withSqlTools } from "./sql-tools.js";
import { toolEntry, undescribedEntry } from "./tool-entry.js";
import { UNDO_VARS } from "./undo.js";

const ERROR_VARS = ["is_error", "result", "result_text", "args", "tool"];

/** Read before the file is validated, so that a mistake inside a lookup does not make its name unknown elsewhere. */
export function declaredLookups({ value }: Document): Map<string, string[]> {
  const signatures = isObject(value) && isObject(value.lookups) ? Object.keys(value.lookups) : [];
  return new Map(signatures.map(parseSignature).map(({ name, params = [] }) => [name, params]));
}

/** Problems are left in the document. */
export function readAdapter(
  document: Document,
  upstream: string,
  known: Names["lookups"],
  sqlTools = false,
): Adapter | undefined {
  const file = document.parse(adapterSchema);
  if (!file) return undefined;
  if (sqlTools) file.tools = withSqlTools(document, file.tools);
  const letVars = [...UNDO_VARS, "item"];
  const compiler = withLets(document, file.let, { lookups: known, home: upstream }, letVars);
  const lookups = new Map<string, Lookup>();
  for (const [signature, entry] of Object.entries(file.lookups)) {
    const lookup = lookupOf(document, compiler, signature, entry);
    if (lookups.has(lookup.name) || compiler.names.lets.get(lookup.name)?.params) {
      document.report(["lookups", signature], `"${lookup.name}" is defined twice`, "rename one");
    }
    if (entry.tool !== undefined) checkReads(document, signature, entry.tool, file);
    lookups.set(lookup.name, lookup);
  }
  return {
    upstream,
    description: file.description ?? undefined,
    names: compiler.names,
    errors: file.errors.map((error, index) => ({
      when: compiler.expression(["errors", index, "when"], error.when, ERROR_VARS),
      guess: error.guess,
      class: error.class,
    })),
    lookups,
    tools: new Map(
      Object.entries(file.tools).map(([tool, entries]) => [
        tool,
        entries.map((entry, index) => toolEntry(document, compiler, ["tools", tool, index], entry, file.defaults)),
      ]),
    ),
    undescribed: undescribedEntry(file.defaults),
    sqlTools,
  };
}

function lookupOf(document: Document, compiler: Compiler, signature: string, entry: LookupFile): Lookup {
  const path = ["lookups", signature];
  const { name, params = [] } = parseSignature(signature);
  const { tool, get, sql, pages } = entry;
  if ([tool, get, sql].filter((source) => source !== undefined).length !== 1) {
    document.report(path, `the lookup ${name} must have one source`, "give it tool, get or sql");
  } else if (entry.args !== undefined && tool === undefined) {
    document.report([...path, "args"], '"args" goes only with "tool"', "remove it");
  } else if (sql?.includes("${")) {
    const at = document.locate([...path, "sql"])(sql.indexOf("${"), 2);
    document.report(
      path,
      "values are never spliced into SQL",
      "write $1 for the first parameter, $2 for the second",
      at,
    );
  } else if (sql !== undefined && pages) {
    document.report([...path, "pages"], "a query has no pages", "remove it, and raise the upstream's max_rows");
  }
  const vars = ["result_text", ...params, "result"];
  return {
    name,
    params,
    source:
      tool !== undefined
        ? { kind: "tool", tool, args: compiler.template([...path, "args"], entry.args ?? {}, params) }
        : get !== undefined
          ? { kind: "get", path: compiler.template([...path, "get"], get, params) }
          : { kind: "sql", query: sql ?? "" },
    select: compiler.optional([...path, "select"], entry.select, [...vars, "has_more"]),
    cacheMs: entry.cache || undefined,
    pages: pages && { ...pages, next: compiler.expression([...path, "pages", "next"], pages.next, vars) },
    truncated: compiler.optional([...path, "truncated"], entry.truncated, vars),
    at: document.keyAt(path),
  };
}

function checkReads(document: Document, signature: string, tool: string, { tools, defaults }: AdapterFile): void {
  const isRead = (name: string): boolean | undefined =>
    tools[name]?.some(({ effect = defaults.effect }) => effect === "read" || effect === undefined);
  if ((Object.hasOwn(tools, tool) && isRead(tool)) || document.hasProblem(["tools", tool])) return;
  const reads = Object.keys(tools).filter(isRead);
  const fix = `describe it under tools: ${tool}: { effect: read }`;
  const hint = Object.hasOwn(tools, tool) ? "use a tool that only reads" : (didYouMean(tool, reads) ?? fix);
  document.report(
    ["lookups", signature, "tool"],
    `a lookup cannot use ${tool}, which is not described as a read`,
    hint,
  );
}
