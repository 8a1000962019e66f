import type { Evidence as Shown } from "../base/evidence.js";
import type { Finding } from "../base/receipt.js";

/** Evidence with the notes that superseding needs, which sees two calls' evidence but neither's adapter. */
export type Evidence = Omit<Shown, "findings"> & {
  findings: (Finding & { mendedBy?: string })[];
  /** `expected` is the item of an `adds`, not the fields of an `expect`. */
  adding?: true;
  /** The expected fields whose values were computed from the record itself. */
  deltas?: string[];
  /** The check compares after with before, so a second write would add to the first. */
  cumulative?: true;
};
