import { isObject } from "../../base/json.js";
import type { Problem } from "../../base/problem.js";
import type { Adapter, Lookup } from "../../config/rulebook.js";
import { SchemaView } from "../../expr/schema.js";
import type { Shape, Template } from "../../expr/types.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { possibleEntries } from "../../policy/entry.js";
import { nearestOrAll } from "./hints.js";
import { neverEqual, noSuchField } from "./operands.js";
import { ANY, constant } from "./type.js";
import { argumentsOf, type Typing } from "./typing.js";

export function checkLookup(lookup: Lookup, adapter: Adapter, typing: Typing): Problem[] {
  const { name, source, at } = lookup;
  typing.lookupType(adapter.upstream, name);
  if (source.kind === "sql") return [];
  const spliced = splices(source.kind === "get" ? source.path.shape : source.args.shape);
  if (source.kind === "get" || typing.unlisted.includes(adapter.upstream)) return spliced;
  const tool = typing.tools.get(`${adapter.upstream}.${source.tool}`);
  if (!tool) {
    const own = [...typing.tools.values()].filter(({ upstream }) => upstream === adapter.upstream).map((it) => it.name);
    const message = `the lookup ${name} uses "${source.tool}", which ${adapter.upstream} does not have`;
    return [{ severity: "error", message, hint: nearestOrAll(source.tool, own), at }];
  }
  const problems = [...misfits(lookup, source.args, tool), ...mayWrite(lookup, source.args, tool, typing)];
  return [...spliced, ...problems.map((problem) => ({ ...problem, at }))];
}

/** A value between quotes can close them, and go on in the tool's own query language. */
function splices(shape: Shape): Problem[] {
  if (shape.kind === "list") return shape.items.flatMap(splices);
  if (shape.kind === "map") return shape.entries.flatMap(([, field]) => splices(field));
  if (shape.kind !== "text") return [];
  let quote: string | undefined;
  return shape.parts.flatMap((part) => {
    if (typeof part === "string") {
      for (const mark of part.match(/['"]/g) ?? []) quote = quote === mark ? undefined : (quote ?? mark);
      return [];
    }
    if (quote === undefined || typeof part.source !== "string") return [];
    return {
      severity: "warning",
      message: "a quote in this value would end the literal and change the query",
      hint: `leave the quotes out and write \${${part.mentions.has("quote") ? part.source : `quote(${part.source})`}}`,
      at: part.locate?.(0, part.source.length),
    };
  });
}

function misfits({ name, pages }: Lookup, { shape }: Template, tool: CatalogTool): Problem[] {
  if (shape.kind !== "map") return [];
  const type = argumentsOf(tool);
  // Lookups are not validated, and some tools take more than they declare.
  const passes = tool.entries.some(({ extraArgs }) => extraArgs === "pass");
  const given = new Map<string, Shape | undefined>([
    ...shape.entries,
    ...(pages ? [[pages.param, undefined] as const] : []),
  ]);
  const strays = [...given].flatMap(([key, value]): Problem[] => {
    const field = type.field?.(key);
    if (!field) return passes ? [] : [noSuchField("args", type, key)];
    const never = value?.kind === "plain" && neverEqual(`"${key}" of ${tool.id}`, field, constant(value.value));
    return never ? [never] : [];
  });
  const { required } = tool.definition.inputSchema;
  const fixed = tool.entries.flatMap(({ expose }) => Object.keys(expose?.fix ?? {}));
  const lacking = (Array.isArray(required) && strays.length === 0 ? required : [])
    .filter((key) => typeof key === "string" && !given.has(key) && !fixed.includes(key))
    .map((key): Problem => ({
      severity: "error",
      message: `the lookup ${name} leaves out ${JSON.stringify(key)}, which ${tool.id} requires`,
      hint: 'add it under "args"',
    }));
  return [...strays.map(({ severity, message, hint }) => ({ severity, message, hint })), ...lacking];
}

function mayWrite({ name }: Lookup, { shape }: Template, tool: CatalogTool, typing: Typing): Problem[] {
  const { annotations } = tool.definition;
  const entries = possibleEntries(tool);
  if (entries.length === 1 && isObject(annotations) && annotations.readOnlyHint === false) {
    const message = `the lookup ${name} uses ${tool.id}, which says of itself that it is not read-only`;
    return [{ severity: "warning", message, hint: "make sure that it changes nothing, or use another tool" }];
  }
  const fields = new Map(shape.kind === "map" ? shape.entries : []);
  const field = (key: string) => {
    const value = fields.get(key);
    if (value || shape.kind !== "map") return value?.kind === "plain" ? constant(value.value) : ANY;
    return constant(SchemaView.of(tool.definition.inputSchema).field(key)?.default ?? null);
  };
  for (const { when, effect } of entries) {
    const applies = when
      ? typing.aside(tool.adapter.names, tool, { args: { field } }).typeOf(when, false).constant
      : true;
    if (applies === false) continue;
    if (effect !== "read") {
      const message = `the lookup ${name} uses ${tool.id} with arguments that may not be a read`;
      return [
        { severity: "warning", message, hint: 'write out the arguments that pick the entry with "effect: read"' },
      ];
    }
    if (applies === true) break;
  }
  return [];
}
