import type { Json, JsonObject } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import type { CallRedactor } from "../../redaction/call.js";
import { differences } from "../../verify/compare.js";

const MAX_CHANGES = 100;
const MAX_VALUE_LENGTH = 1000;

/** What the reads around a write showed to have changed, for its audit entry. A redacted field is named, with no values. */
export function changesForAudit({ evidence }: Call, shown: CallRedactor): JsonObject {
  const changes: JsonObject[] = [];
  let leftOut = 0;
  for (const { record, before = null, after, changed } of evidence) {
    if (record === undefined || after === undefined || (before !== null && changed.length === 0)) continue;
    const visible = differences(shown.value(before), shown.value(after));
    const paths = new Set(visible.map(({ path }) => path));
    const all = [...visible, ...changed.filter((path) => !paths.has(path)).map((path) => ({ path, redacted: true }))];
    const kept = all.slice(0, MAX_CHANGES - changes.length);
    leftOut += all.length - kept.length;
    for (const change of kept) {
      const values: JsonObject =
        "redacted" in change ? { redacted: true } : { before: short(change.before), after: short(change.after) };
      changes.push({ record: shown.text(record), path: shown.text(change.path), ...values });
    }
  }
  return leftOut > 0 ? { changes, changes_left_out: leftOut } : { changes };
}

function short(value: Json = null): Json {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > MAX_VALUE_LENGTH ? cut(text, MAX_VALUE_LENGTH) : value;
}
