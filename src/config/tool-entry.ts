import type { AdapterFile, CheckFile, EntryFile } from "./adapter-schema.js";
import { CALL_VARS, type Compiler } from "./compiler.js";
import type { Document } from "./document.js";
import type { Check, ToolEntry } from "./rulebook.js";
import type { Path } from "./schema-issues.js";
import { undoOf } from "./undo.js";

type Defaults = AdapterFile["defaults"];

const SETTLE_MS = 1000;
const REPEAT_WINDOW_MS = 600_000;
const ATTEMPTS = 3;

/** Ignores any of `defaults` that would make an unknown tool easier to call, or let it be sent twice. */
export function undescribedEntry(defaults: Defaults): ToolEntry {
  return {
    when: undefined,
    effect: "irreversible",
    idempotent: false,
    idempotencyKey: undefined,
    checks: [],
    undo: [],
    unchecked: [],
    lock: undefined,
    summary: undefined,
    settleMs: defaults.settle ?? SETTLE_MS,
    recheckMs: [],
    repeatWindowMs: Math.max(defaults.repeat_window ?? 0, REPEAT_WINDOW_MS),
    retry: defaults.retry ?? { attempts: ATTEMPTS },
    extraArgs: "refuse",
    secretArgs: defaults.secret_args ?? [],
    expose: undefined,
    at: undefined,
  };
}

export function toolEntry(document: Document, compiler: Compiler, path: Path, own: EntryFile, defaults: Defaults) {
  const entry = { ...defaults, ...own };
  const pathOf = (key: keyof EntryFile): Path => (key in own ? [...path, key] : ["defaults", key]);
  const isWrite = entry.effect !== "read";
  const checks = isWrite && Array.isArray(entry.verify) ? entry.verify : [];
  const at = document.keyAt(path);
  if (entry.effect === undefined) {
    document.report(path, `${path[1]} needs "effect"`, "add it: read, write or irreversible", at);
  } else if (isWrite && entry.verify === undefined) {
    document.report(path, `${path[1]} writes, but has no "verify"`, 'add a check, or say "verify: none"', at);
  } else if (!isWrite && Array.isArray(own.verify)) {
    document.report(pathOf("effect"), "a read is never verified", 'remove "verify", or say "effect: write"');
  }
  if (!isWrite && own.undo) document.report(pathOf("undo"), "a read has nothing to undo", 'remove "undo"');
  return {
    when: compiler.optional(pathOf("when"), entry.when, CALL_VARS),
    effect: entry.effect ?? "irreversible",
    idempotent: entry.idempotent ?? false,
    idempotencyKey: (isWrite ? entry : own).idempotency_key,
    checks: checks.map((check, index) => checkOf(document, compiler, [...pathOf("verify"), index], check)),
    undo: undoOf(compiler, [...path, "undo"], own.undo),
    unchecked: [...(defaults.unchecked ?? []), ...(own.unchecked ?? [])],
    lock: compiler.optional(pathOf("lock"), (isWrite ? entry : own).lock, CALL_VARS),
    summary: compiler.optionalTemplate(pathOf("summary"), entry.summary, CALL_VARS),
    settleMs: entry.settle ?? SETTLE_MS,
    recheckMs: (entry.recheck ?? []).toSorted((a, b) => a - b),
    repeatWindowMs: entry.repeat_window ?? REPEAT_WINDOW_MS,
    retry: entry.retry ?? { attempts: ATTEMPTS },
    extraArgs: entry.extra_args ?? "refuse",
    secretArgs: [...new Set([...(defaults.secret_args ?? []), ...(own.secret_args ?? [])])],
    expose: own.expose && { name: own.expose.name, description: own.expose.description, fix: own.expose.fix },
    at,
  } satisfies ToolEntry;
}

function checkOf(document: Document, compiler: Compiler, path: Path, check: CheckFile): Check {
  const forms = (["expect", "adds", "gone"] as const).filter((key) => (key === "gone" ? check.gone : key in check));
  const [first, second] = forms;
  if (second) {
    const at = document.keyAt([...path, second]);
    document.report(path, `"${second}" does not go with "${first}"`, "make it a check of its own", at);
  }
  if (first && check[first] === null) {
    document.report([...path, first], `"${first}" has no value`, 'give the fields under it, or say "gone: true"');
  }
  const outer = [...CALL_VARS, "result", "result_text"];
  const vars = check.for_each === undefined ? outer : [...outer, "item"];
  return {
    when: compiler.optional([...path, "when"], check.when, vars),
    forEach: compiler.optional([...path, "for_each"], check.for_each, outer),
    read: compiler.read([...path, "read"], check.read, vars),
    expect: compiler.optionalTemplate([...path, "expect"], check.expect, [...vars, "before"]),
    adds: compiler.optionalTemplate([...path, "adds"], check.adds, [...vars, "before"]),
    key: check.key,
    gone: check.gone,
    require: compiler.optional([...path, "require"], check.require, [...vars, "before", "after"]),
    guess: check.guess,
    mayChange: check.may_change,
    unordered: check.unordered === true ? [""] : check.unordered || undefined,
    at: document.at([...path, "read"]),
  };
}
