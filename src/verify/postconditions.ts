import type { Json } from "../base/json.js";
import type { Postcondition } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { fieldMatches, type Leniency } from "./compare.js";
import { findItem } from "./items.js";
import { valueAt } from "./paths.js";

export function isLive(lasting: Postcondition): boolean {
  return lasting.supersededBy === undefined;
}

/** How `record` no longer has what should last; undefined if it still does. */
export function lapse(lasting: Postcondition, record: Json, leniency: Leniency): Omit<Finding, "kind"> | undefined {
  switch (lasting.kind) {
    case "field": {
      const { path, value: expected } = lasting;
      const actual = valueAt(record, path) ?? null;
      if (record === null && path !== "") return { path, expected, actual, message: "the record does not exist" };
      return fieldMatches(expected, record, path, leniency) ? undefined : { path, expected, actual };
    }
    case "gone":
      return record === null ? undefined : { path: "", expected: null, actual: record, message: "it exists" };
    case "item": {
      if (findItem(lasting, record, leniency) !== undefined) return undefined;
      const expected = lasting.key === null ? lasting.value : { [lasting.key]: lasting.value };
      return { path: "", expected, message: "the added item is not there" };
    }
  }
}
