import { extended } from "../base/extended.js";
import type { Json } from "../base/json.js";
import type { Check, ToolEntry } from "../config/rulebook.js";
import { condition, evaluate } from "../expr/evaluate.js";
import { fieldsOf, reaches } from "../expr/mentions.js";
import type { Context, Evaluated, Expression, Names, Template } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import { itemsOf } from "./items.js";

/** One check, and all that its expressions can see. */
export interface Scope {
  check: Check;
  names: Names;
  context: Context;
}

export function withVars(scope: Scope, vars: Record<string, Json | undefined>): Scope {
  const given = Object.entries(vars).filter((pair): pair is [string, Json] => pair[1] !== undefined);
  return { ...scope, context: { ...scope.context, vars: extended(scope.context.vars, Object.fromEntries(given)) } };
}

export function scopeOf(entry: ToolEntry, names: Names, context: Context, evidence: Evidence): Scope {
  const check = entry.checks[evidence.check];
  if (!check) throw new Error(`the evidence is of check ${evidence.check + 1}, which this tool does not have`);
  return withVars({ check, names, context }, { item: evidence.item });
}

export function uses({ names }: Scope, name: string, ...parts: (Expression | Template | undefined)[]): boolean {
  return parts
    .flatMap((part) => (part === undefined ? [] : "expressions" in part ? part.expressions : [part]))
    .some((part) => reaches(part, names, name) || (name === "result" && reaches(part, names, "result_text")));
}

export function usesResult(scope: Scope): boolean {
  return uses(scope, "result", scope.check.read, scope.check.when, scope.check.forEach);
}

/** False for a check with only `read`, which says that the record must not change. */
export function intendsChange(check: Check): boolean {
  return check.gone || [check.expect, check.adds, check.require].some((form) => form !== undefined);
}

/** The fields of `after` that the check's `require` reads; the whole record where that cannot be told. */
export function requiredFields({ check, names }: Omit<Scope, "context">): string[] {
  return check.require ? (fieldsOf(check.require, names, "after") ?? [""]) : [];
}

export function applies(scope: Scope): Evaluated<boolean> {
  const { check, names, context } = scope;
  // It is asked again once there is a result.
  if (!check.when || (!("result" in context.vars) && uses(scope, "result", check.when))) return { value: true };
  return condition(check.when, names, context);
}

/** The check once for each entry of its `for_each`, less those that its `when` rules out. */
export function instances(scope: Scope): Evaluated<Scope[]> {
  const { check, names, context } = scope;
  const perItem = check.forEach !== undefined && uses(scope, "item", check.when);
  const applied = perItem ? { value: true } : applies(scope);
  if ("error" in applied) return applied;
  if (!applied.value) return { value: [] };
  if (!check.forEach || (!("result" in context.vars) && uses(scope, "result", check.forEach))) {
    return { value: [scope] };
  }
  const list = evaluate(check.forEach, names, context);
  if ("error" in list) return list;
  const scopes = itemsOf(list.value)?.map((item) => withVars(scope, { item }));
  if (!scopes) return { error: "for_each did not give a list" };
  return perItem ? gather(scopes.map(ifApplies)) : { value: scopes };
}

export function ifApplies(scope: Scope): Evaluated<Scope[]> {
  const applied = applies(scope);
  return "error" in applied ? applied : { value: applied.value ? [scope] : [] };
}

/** All the values, or the first error. Everything is evaluated first, so that missing facts are fetched together. */
export function gather<T>(results: readonly Evaluated<T[]>[]): Evaluated<T[]> {
  const failed = results.find((result) => "error" in result);
  return failed ?? { value: results.flatMap((result) => ("value" in result ? result.value : [])) };
}
