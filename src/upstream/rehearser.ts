import type { JsonObject } from "../base/json.js";
import type { RowTable, Trial } from "../model/rows.js";
import type { Failure } from "./attempt.js";
import type { Link } from "./provider.js";

/** Why a statement did not run: it is not of a kind that is run, or the database failed it. */
export type NotRun = { refused: string } | { failure: Failure };

/** A database whose writes can be tried, and read back by key. */
export interface Rehearser extends Link {
  /** Finds out, without running it, whether a query would be refused. Never rejects. */
  checkQuery(args: JsonObject, redacted: readonly string[], timeoutMs: number): Promise<NotRun | undefined>;
  /** Runs a write and rolls it back. `look` runs just before that, while no one else can change its rows. Never rejects. */
  rehearse<T>(
    args: JsonObject,
    redacted: readonly string[],
    timeoutMs: number,
    look: (trial: Trial) => Promise<T>,
  ): Promise<{ value: T } | NotRun>;
  /** `committed`, `aborted` or `in progress`; null if it is too long ago. */
  transactionStatus(id: string, timeoutMs: number): Promise<string | null>;
  /** Null for each key that no row has. */
  readRows(table: RowTable, keys: JsonObject[], timeoutMs: number): Promise<(JsonObject | null)[]>;
}

export function rehearserOf(link: Link | undefined): Rehearser | undefined {
  return link && "rehearse" in link ? (link as Rehearser) : undefined;
}
