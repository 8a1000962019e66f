import type { JsonObject } from "../base/json.js";

/** One row that a statement changes, as rules see it. `key` is the row's key beforehand, or a new row's. */
export type RowChange = {
  table: string;
  kind: "insert" | "update" | "delete";
  key: JsonObject;
  before: JsonObject | null;
  after: JsonObject | null;
};

/** How many further rows cascades and triggers touch, by table. */
export type SideEffects = Record<string, number>;

/** The table that a statement writes, with what it takes to find its rows again. */
export type RowTable = {
  /** `schema.name`. A partition goes by the name of its partitioned table. */
  name: string;
  /** The relation itself, quoted for SQL. */
  relation: string;
  /** Those that the role may read. */
  columns: { name: string; type: string; computed?: true }[];
  /** It has others too. */
  partlyHidden?: true;
  key: { column: string; type: string }[];
};

/** Columns, for the rows that a statement inserts and for those that it updates. */
export type ColumnsByKind = { insert: string[]; update: string[] };

/** What one run of a statement did, beside its rows. */
export type StatementEffects = {
  table: RowTable;
  sideEffects: SideEffects;
  /** The columns that the statement gives a value. */
  assigned: ColumnsByKind;
  /** Those that differ from run to run: keys from a sequence, new UUIDs, and the time. */
  generated: ColumnsByKind;
  /** Those whose new value is computed from stored ones. */
  deltas: string[];
};

/** What a call keeps of its statement. Its rows are its evidence. */
export type Rehearsal = StatementEffects & {
  /** A digest of the rows as an approver sees them, generated values aside. */
  seen: string;
  /** PostgreSQL's id of the real transaction. It is stored before COMMIT is sent, so without it nothing was committed. */
  transaction?: string;
  /** The real run did something else, and was rolled back. */
  differed?: true;
};

/** One run of a statement, in a transaction that is still open or was rolled back. */
export type Trial = StatementEffects & {
  changes: RowChange[];
  /** By position in `changes`: values that the statement asked for, where a trigger kept the old ones. */
  overridden: Record<number, JsonObject>;
  /** By position in `changes`: columns that kept their value under a trigger, where nobody knows what was asked for. */
  doubted: Record<number, string[]>;
  /** By position in `changes`: old values in PostgreSQL's own text, for the types that JSON does not carry exactly. */
  exact: Record<number, JsonObject>;
};

/** What an approver is told of a statement, beside the previews of its first rows. */
export type RowsSummary = {
  table: string;
  count: number;
  key: string[];
  generated: string[];
  side_effects: SideEffects;
};
