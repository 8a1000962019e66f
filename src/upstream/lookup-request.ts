import { extended } from "../base/extended.js";
import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { Adapter, Lookup, ToolEntry } from "../config/rulebook.js";
import { condition } from "../expr/evaluate.js";
import { render } from "../expr/template.js";
import type { Context, Evaluated, Template } from "../expr/types.js";

/** What is sent for one page of a lookup. */
export type LookupRequest = { attempts: number } & (
  { tool: string; args: JsonObject } | { target: string; values: Json[] }
);

/** Stands for an empty value while a path is built; no encoded value can hold it. */
const EMPTY = "\0";

/** `context.vars` holds the parameters. `schemaOf` gives a tool's input schema, for what a left-out argument reads as. */
export function lookupRequest(
  lookup: Lookup,
  adapter: Adapter,
  context: Context,
  cursor: Json | undefined,
  schemaOf: (tool: string) => JsonObject | undefined,
): Evaluated<LookupRequest> {
  const { source, pages, params } = lookup;
  const page = pages && cursor !== undefined ? { [pages.param]: cursor } : {};
  const { attempts } = adapter.undescribed.retry;
  switch (source.kind) {
    case "sql":
      return { value: { attempts, target: source.query, values: params.map((param) => context.vars[param] ?? null) } };
    case "get": {
      const path = renderPath(source.path, adapter, context, page);
      return "error" in path ? path : { value: { attempts, target: path.value, values: [] } };
    }
    case "tool": {
      const { tool } = source;
      const rendered = render(source.args, adapter.names, context);
      if ("error" in rendered) return rendered;
      const args = { ...(isObject(rendered.value) && rendered.value), ...page };
      const vars = { args, tool: `${adapter.upstream}.${tool}` };
      const entry = entryOf(adapter, tool, extended(context, { vars, argsSchema: schemaOf(tool) }));
      if ("error" in entry) return entry;
      if (entry.value?.effect === "read") return { value: { attempts: entry.value.retry.attempts, tool, args } };
      return { error: `a lookup may only read, and the adapter does not give this call of ${tool} \`effect: read\`` };
    }
  }
}

function entryOf(adapter: Adapter, tool: string, context: Context): Evaluated<ToolEntry | undefined> {
  for (const entry of adapter.tools.get(tool) ?? []) {
    const applies = entry.when ? condition(entry.when, adapter.names, context) : { value: true };
    if ("error" in applies) return applies;
    if (applies.value) return { value: entry };
  }
  return { value: undefined };
}

function renderPath(template: Template, adapter: Adapter, context: Context, page: JsonObject): Evaluated<string> {
  const rendered = render(template, adapter.names, context, { encode: (text) => encodeURIComponent(text) || EMPTY });
  if ("error" in rendered) return rendered;
  if (typeof rendered.value !== "string") return { error: "its path is not text" };
  const [path = "", ...query] = rendered.value.split("?");
  // `/tickets/` is the list of all tickets, not the ticket with no id.
  if (path.split("/").includes(EMPTY)) return { error: "a value in its path is empty" };
  const kept = query
    .join("?")
    .split("&")
    .filter((pair) => pair !== "" && !Object.hasOwn(page, pair.split("=")[0] ?? ""));
  const added = Object.entries(page).map(([name, value]) => {
    return `${encodeURIComponent(name)}=${encodeURIComponent(typeof value === "string" ? value : JSON.stringify(value))}`;
  });
  const search = [...kept, ...added].join("&");
  return { value: (search === "" ? path : `${path}?${search}`).replaceAll(EMPTY, "") };
}
