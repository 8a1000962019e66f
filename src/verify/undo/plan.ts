import { isObject, type Json, type JsonObject } from "../../base/json.js";
import type { ToolEntry, UndoDeclaration } from "../../config/rulebook.js";
import { condition } from "../../expr/evaluate.js";
import { render } from "../../expr/template.js";
import type { Context, Evaluated, Names } from "../../expr/types.js";
import type { Evidence } from "../../model/evidence.js";
import { same } from "../compare.js";
import { itemsOf, listChange } from "../items.js";
import { covers, field, join, overlaps, pruned, valueAt } from "../paths.js";
import { readRecord } from "../reading.js";
import { understood } from "../record-shape.js";
import { gather, scopeOf } from "../scope.js";
import type { Footprint } from "./footprint.js";

export interface Reading {
  footprint: Footprint;
  now: Json;
}

/** The records that a write changed, as they are now. `context` is the write's own. */
export function readFootprints(
  entry: ToolEntry,
  names: Names,
  context: Context,
  footprints: readonly Footprint[],
): Evaluated<Reading[]> {
  return gather(
    footprints.map((footprint) => {
      const scope = scopeOf(entry, names, context, footprint.evidence);
      const read = readRecord(scope);
      if ("error" in read) return read;
      const { record, value: now } = read.value;
      if (record !== footprint.evidence.record) return { error: `its check now reads ${record}, another record` };
      const readable = understood(scope, footprint.evidence, now);
      return "error" in readable ? readable : { value: [{ footprint, now }] };
    }),
  );
}

/**
 * What an undo's expressions see. `before` is today's record with only the write's own changes put back, so an undo
 * that sends every field keeps what others have done to the rest. Incidental changes count as the write's only if it
 * was read back `atOnce`.
 */
export function undoVars(readings: readonly Reading[], atOnce: boolean): JsonObject {
  const changes = readings.map((reading) => ({
    item: reading.footprint.evidence.item ?? null,
    before: restored(reading, atOnce),
    after: reading.now,
    added: reading.footprint.added[0] ?? null,
  }));
  const { before = null, after = null } = changes[0] ?? {};
  return { before, after, added: changes.find(({ added }) => added !== null)?.added ?? null, changes };
}

/** The first declared undo that applies, with its arguments filled in. */
export function declaredUndo(
  declarations: readonly UndoDeclaration[],
  names: Names,
  context: Context,
): Evaluated<{ tool: string; args: JsonObject } | undefined> {
  for (const { when, tool, args } of declarations) {
    const applies = when ? condition(when, names, context) : { value: true };
    if ("error" in applies) return applies;
    if (!applies.value) continue;
    const rendered = render(args, names, context);
    if ("error" in rendered) return rendered;
    return isObject(rendered.value) ? { value: { tool, args: rendered.value } } : { error: "its args are not a map" };
  }
  return { value: undefined };
}

/** The undo's "before" for a record that it has to restore. */
export function restoreEvidence(reading: Reading): Evidence {
  const { index, evidence, fields, added } = reading.footprint;
  const { record, part, lookups } = evidence;
  const paths = fields.map(({ path }) => path);
  return {
    check: -1,
    restores: index,
    usesResult: false,
    record,
    part,
    lookups,
    before: reading.now,
    ...(added.length === 0 && { expected: pruned(restored(reading, false), (path) => overlaps(paths, path)) }),
    findings: [],
    changed: [],
    lasting: [],
  };
}

function restored({ footprint, now }: Reading, atOnce: boolean): Json {
  const { evidence, fields, incidental, added, check } = footprint;
  if (added.length > 0) return listChange(added, itemsOf(now) ?? [], check.key).added;
  const untouched = incidental.filter(({ path, after = null }) => atOnce && same(after, valueAt(now, path) ?? null));
  const paths = [...fields, ...untouched].map(({ path }) => path);
  return putBack(evidence.before, now, paths) ?? null;
}

function putBack(before: Json | undefined, now: Json | undefined, paths: string[], path = ""): Json | undefined {
  if (paths.includes(path)) return before;
  if (!paths.some((inner) => covers(path, inner))) return now;
  const keys = new Set([before, now].flatMap((value) => (isObject(value) ? Object.keys(value) : [])));
  const merged: JsonObject = Object.fromEntries(
    [...keys].flatMap((key) => {
      const value = putBack(field(before, key), field(now, key), paths, join(path, key));
      return value === undefined ? [] : [[key, value]];
    }),
  );
  return Object.keys(merged).length === 0 && !isObject(before) ? before : merged;
}
