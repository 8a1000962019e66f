import { isBookkeeping } from "../bookkeeping.js";
import type { Observed } from "../forms.js";
import type { Weighed } from "./weigh.js";

/** Some systems keep what they delete, and mark it. Undefined if the record is gone, or shows no trace of the write. */
export function weighGone({ before = null, after, changes }: Observed): Weighed | undefined {
  const marks = before === null || after === null ? [] : changes.filter((change) => !isBookkeeping(change));
  if (marks.length === 0) return undefined;
  const message = "this changed, but the record still exists";
  return { doubts: marks.map(({ path, after: actual = null }) => ({ path, actual, message })), unshown: [] };
}
