import { didYouMean } from "../../base/nearest.js";
import type { Problem } from "../../base/problem.js";
import type { EndState, Policy, Rule, ToolEntry, UndoDeclaration } from "../../config/rulebook.js";
import { lookupsOf, reaches } from "../../expr/mentions.js";
import type { Names } from "../../expr/types.js";
import { hiddenArguments } from "../../policy/arguments.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { intendsChange } from "../../verify/scope.js";
import { noSuchField } from "./operands.js";
import { toolsNamed } from "./patterns.js";
import { ANY } from "./type.js";
import { argumentsOf, resultOf, type Typing } from "./typing.js";

/** Types an entry's `undo`, and gives what else is wrong with it. */
export function checkUndo(entry: ToolEntry, tool: CatalogTool, typing: Typing): Problem[] {
  const { names } = tool.adapter;
  const [only, ...others] = entry.checks;
  const vars = { result: resultOf(tool), item: ANY };
  const record = only && others.length === 0 ? typing.aside(names, tool, vars).typeOf(only.read, false) : ANY;
  const added = record.item?.() ?? ANY;
  const inference = typing.inference(names, tool, { ...vars, before: record, after: record, added, changes: ANY });
  return entry.undo.flatMap((undo): Problem[] => {
    if (undo.when) inference.typeOf(undo.when, undo === entry.undo[0], "bool");
    for (const part of undo.args.expressions) inference.typeOf(part, !undo.when);
    const problems = entry.checks.some(intendsChange) ? checkTarget(undo, tool, typing) : [unprovable(tool)];
    return problems.map((problem) => ({ ...problem, at: undo.at }));
  });
}

function unprovable({ id }: CatalogTool): Problem {
  const message = `${id} has no check, so its undo could not see a later change and is always refused`;
  return { severity: "warning", message, hint: 'add a "verify" that reads what it changes' };
}

function checkTarget({ tool: name, args }: UndoDeclaration, { upstream }: CatalogTool, typing: Typing): Problem[] {
  const target = typing.tools.get(`${upstream}.${name}`);
  if (!target) {
    const known = [...typing.tools.values()].flatMap((each) => (each.upstream === upstream ? each.name : []));
    return [{ severity: "error", message: `${upstream} has no tool "${name}"`, hint: didYouMean(name, known) }];
  }
  if (target.entries.length > 0 && target.entries.every(({ effect }) => effect === "read"))
    return [{ severity: "error", message: `an undo cannot use ${name}, which only reads`, hint: "name a write" }];
  if (args.shape.kind !== "map") return [];
  const given = args.shape.entries.map(([key]) => key);
  const type = argumentsOf(target);
  const takesAny = target.entries.some(({ extraArgs }) => extraArgs === "pass");
  const filled = [...given, ...hiddenArguments(target).names];
  const required = [target.definition.inputSchema.required].flat().filter((key) => typeof key === "string");
  return [
    ...given.filter((key) => !takesAny && type.field && !type.field(key)).map((key) => noSuchField("args", type, key)),
    ...required
      .filter((key) => !filled.includes(key))
      .map((key): Problem => ({ severity: "error", message: `${target.id} needs "${key}"`, hint: "add it to args" })),
  ];
}

/** An end state is checked before deferred calls are sent, so one that asks for their effect never holds. */
export function endStatesOnDeferredCalls(policy: Policy, typing: Typing): Problem[] {
  const deferring = typing.rulebook.policies.flatMap(({ rules }) => rules.filter(({ then }) => then === "defer"));
  return policy.endState.flatMap((state) => {
    for (const rule of deferring) {
      const tool = toolsNamed(rule.tools, typing).find((each) => readsEffectOf(state, policy.names, each));
      if (tool) return [warning(state, rule, tool)];
    }
    return [];
  });
}

function readsEffectOf({ forEach, require }: EndState, names: Names, { id, entries, adapter }: CatalogTool): boolean {
  const lookups = [forEach, require].flatMap((part) => (part ? lookupsOf(part, names) : []));
  const text = JSON.stringify([require.source, [...names.lets.values()].map(({ body }) => body.source)]);
  if (reaches(require, names, "history") && text.includes(id) && text.includes("verified")) return true;
  return entries
    .flatMap(({ checks }) => checks.filter(intendsChange))
    .some(({ read, expect }) => {
      const fields = expect?.shape.kind === "map" ? expect.shape.entries.map(([field]) => field) : [""];
      const sameRecord = lookupsOf(read, adapter.names).some((lookup) => lookups.includes(lookup));
      return sameRecord && fields.some((field) => text.includes(field));
    });
}

function warning({ id, at }: EndState, rule: Rule, tool: CatalogTool): Problem {
  return {
    severity: "warning",
    message: `the end state "${id}" reads what ${tool.id} changes, but "${rule.id}" defers that call until the end state has passed`,
    hint: 'do not require a deferred effect; to require the call, look in `history` for the outcome "deferred"',
    at,
  };
}
