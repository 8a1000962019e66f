import type { Json } from "../base/json.js";
import type { Finding } from "./receipt.js";

/** One check as it applies to one call (one for each entry of a `for_each`), with what was read for it. */
export type Evidence = {
  /** Which of the tool entry's checks. */
  check: number;
  /** In an undo, in place of a check: which of the undone write's evidence names the record that it restores. */
  restores?: number;
  item?: Json;
  /** It is one row of a SQL write, and of no check. Its `item` has the row's key. */
  ofRow?: true;
  /** Whether its `read`, `when` or `for_each` needs the upstream's result. It then has no "before". */
  usesResult: boolean;
  /** What it reads (see `Target`); absent until that is known. */
  record?: string;
  part?: string;
  /** The lookups that its read rests on, as `upstream.name`. */
  lookups: string[];
  before?: Json;
  after?: Json;
  /** `expect` or `adds`, with values filled in. */
  expected?: Json;
  /** Whether the record already met the check before the write. */
  metBefore?: boolean;
  /** `expected` is the item of an `adds`, not the fields of an `expect`. */
  adding?: true;
  /** The expected fields whose values were computed from the record itself. */
  deltas?: string[];
  /** The check compares after with before, so a second write would add to the first. */
  cumulative?: true;
  /** The fields whose lists may be in any order. */
  unordered?: string[] | undefined;
  /** Why a guessed check was given up before the write. */
  aside?: string;
  findings: (Finding & { mendedBy?: string })[];
  /** Every field that differs between before and after. */
  changed: string[];
  /** The fields that a later read found to differ from the first read after the write; "" if that one failed. */
  drifted?: string[];
  /** What a recheck tests. */
  lasting: Postcondition[];
};

export type Postcondition = (
  | { kind: "field"; path: string; value: Json }
  | { kind: "gone" }
  /** `key` is the field that tells items apart; with none in the item, `value` is what the item has to match. */
  | { kind: "item"; key: string | null; value: Json }
) & { supersededBy?: string };

/** What an approver is shown of one record. If `now` has changed by the time the call runs, the approval is stale. */
export type Preview = {
  record: string;
  change: "update" | "add" | "delete" | "condition" | "none";
  /** The present values that the call would change. */
  now: Json;
  /** What they would become; for a `condition`, its text. */
  becomes: Json;
};
