import { canonical } from "../base/json.js";
import type { ToolEntry } from "../config/rulebook.js";
import { evaluate } from "../expr/evaluate.js";
import { targetOf } from "../expr/target.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import { idText } from "./items.js";
import { gather, instances, type Scope, usesResult } from "./scope.js";
import { normalizeForLock } from "./spelling.js";

/** The keys under which one write runs at a time, sorted. A `lock` that is null falls back on the checks. */
export function lockKeys(entry: ToolEntry, names: Names, context: Context): Evaluated<string[]> {
  const lock = entry.lock ? evaluate(entry.lock, names, context) : { value: null };
  if ("error" in lock) return lock;
  if (lock.value !== null) {
    const keys = (Array.isArray(lock.value) ? lock.value : [lock.value]).filter((key) => key !== null);
    return { value: sorted(keys.map((key) => `${names.home ?? ""}:${idText(normalizeForLock(key))}`)) };
  }
  for (const check of entry.checks) {
    const scope = { check, names, context };
    if (usesResult(scope)) continue;
    const scopes = instances(scope);
    const records = "error" in scopes ? scopes : gather(scopes.value.map(recordOf));
    if ("error" in records) return records;
    if (records.value.length > 0) return { value: sorted(records.value) };
  }
  return { value: [] };
}

function recordOf({ check, names, context }: Scope): Evaluated<string[]> {
  const target = targetOf(check.read, names, context);
  if ("error" in target) return target;
  const { lookup, args } = target.value;
  return { value: [`${lookup}(${args.map((arg) => canonical(normalizeForLock(arg))).join(", ")})`] };
}

/** Whether `text` is the name, or one of the names, that one of these keys was made from. */
export function isLockedName(keys: readonly string[], text: string): boolean {
  const name = normalizeForLock(text);
  return keys.some((key) => key.endsWith(`:${idText(name)}`) || key.includes(canonical(name)));
}

function sorted(keys: string[]): string[] {
  return [...new Set(keys)].sort();
}
