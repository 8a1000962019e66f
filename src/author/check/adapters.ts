import { didYouMean } from "../../base/nearest.js";
import type { Problem } from "../../base/problem.js";
import type { Adapter, Check, ToolEntry } from "../../config/rulebook.js";
import { reaches } from "../../expr/mentions.js";
import type { Shape } from "../../expr/types.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { checkLookup } from "./lookups.js";
import { noSuchField } from "./operands.js";
import { patternsOnSql } from "./sql-patterns.js";
import { ANY, type Type } from "./type.js";
import { argumentsOf, resultOf, type Typing } from "./typing.js";
import { checkUndo } from "./undo.js";

/** Types an adapter's expressions, and gives what else is wrong with it. A REST API's idempotency key may be any header. */
export function checkAdapter(adapter: Adapter, typing: Typing, isRest: boolean): Problem[] {
  // An error's body is not what an output schema describes.
  for (const { when } of adapter.errors) typing.inference(adapter.names).typeOf(when, true, "bool");
  const problems = [...adapter.lookups.values()].flatMap((lookup) => checkLookup(lookup, adapter, typing));
  if (typing.unlisted.includes(adapter.upstream)) return problems;
  for (const [name, entries] of adapter.tools) {
    const tool = typing.tools.get(`${adapter.upstream}.${name}`);
    if (tool)
      problems.push(
        ...entries.flatMap((entry) =>
          checkEntry(isRest ? { ...entry, idempotencyKey: undefined } : entry, tool, typing),
        ),
      );
    else problems.push(strayTool(name, adapter, typing));
  }
  return problems;
}

/** An adapter may cover several releases of a server, so this is an error only where it looks like a typo. */
function strayTool(name: string, { upstream, tools }: Adapter, typing: Typing): Problem {
  const undescribed = [...typing.tools.values()].filter(
    (tool) => tool.upstream === upstream && tool.entries.length === 0,
  );
  const near = didYouMean(
    name,
    undescribed.map((tool) => tool.name),
  );
  const [message, at] = [`${upstream} has no tool "${name}"`, tools.get(name)?.[0]?.at];
  return { severity: near ? "error" : "warning", message, hint: near ?? "remove its entry", at };
}

function checkEntry(entry: ToolEntry, tool: CatalogTool, typing: Typing): Problem[] {
  const inference = typing.inference(tool.adapter.names, tool);
  const certain = tool.entries.length === 1 && !entry.when;
  if (entry.when) inference.typeOf(entry.when, entry === tool.entries[0], "bool");
  if (entry.lock) inference.typeOf(entry.lock, certain);
  for (const part of entry.summary?.expressions ?? []) inference.typeOf(part, false);
  return [
    ...strayArguments(entry, tool),
    ...patternsOnSql(entry.when, tool.adapter.names, [tool]),
    ...checkUndo(entry, tool, typing),
    ...entry.checks.flatMap((check) => checkCheck(check, tool, certain, typing)),
  ];
}

function strayArguments(
  { idempotencyKey, expose, secretArgs, extraArgs, at }: ToolEntry,
  tool: CatalogTool,
): Problem[] {
  const type = argumentsOf(tool);
  // Those in `defaults` are meant for whichever tools have them.
  const secrets = secretArgs.filter((path) => !tool.adapter.undescribed.secretArgs.includes(path));
  return [idempotencyKey ?? [], Object.keys(expose?.fix ?? {}), secrets.map((path) => path.replace(/\..*/, ""))]
    .flat()
    .filter((name) => extraArgs === "refuse" && !type.field?.(name))
    .map((name) => ({ ...noSuchField("args", type, name), at }));
}

function checkCheck(check: Check, tool: CatalogTool, always: boolean, typing: Typing): Problem[] {
  const { names } = tool.adapter;
  const certain = always && !check.when;
  const result = resultOf(tool);
  const list = check.forEach && typing.inference(names, tool, { result }).typeOf(check.forEach, certain, "list", "map");
  const vars = { result, ...(list && { item: list.item?.() ?? ANY }) };
  const outer = typing.inference(names, tool, vars);
  if (check.when) outer.typeOf(check.when, always, "bool");
  const record = outer.typeOf(check.read, certain);
  const inner = typing.inference(names, tool, { ...vars, before: record, after: record });
  if (check.require) inner.typeOf(check.require, certain, "bool");
  for (const part of (check.expect ?? check.adds)?.expressions ?? []) inner.typeOf(part, certain);

  const subject = check.adds ? (record.item?.() ?? ANY) : record;
  const problems = strayFields((check.expect ?? check.adds)?.shape, subject, check.adds ? "an item" : "the record");
  if (reaches(check.read, names, "result") && check.require && reaches(check.require, names, "before")) {
    const message = 'this read needs the result, so there is no "before" for its "require"';
    problems.push({ severity: "error", message, hint: "read a record that the arguments name" });
  }
  return problems.map((problem) => ({ ...problem, at: check.at }));
}

function strayFields(shape: Shape | undefined, record: Type, text: string): Problem[] {
  if (shape?.kind !== "map" || !record.field) return [];
  return shape.entries.flatMap(([name, inner]) => {
    const field = record.field?.(name);
    return field ? strayFields(inner, field, `"${name}"`) : [noSuchField(text, record, name)];
  });
}
