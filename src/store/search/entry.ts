import { sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Run } from "../../model/run.js";
import { parseCall } from "../call-format.js";
import { type RecordSource, redactedCall, redactedRun } from "../records.js";
import type { IndexedTable } from "./tables.js";
import { columnsOfCall, columnsOfRun, type Tag, tagsOfCall } from "./tags.js";
import { recordKey, recordsOf, wordsOfCall, wordsOfRun } from "./words.js";

export interface Indexed {
  calls: Call;
  runs: Run;
}

/** A word has no space in it, so it is never taken for a tag. */
export const tagTerm = ([metric, key]: Tag): string => `${metric} ${key}`;
export const recordTerm = (record: string): string => tagTerm(["record", recordKey(record)]);

/** The index holds digests, which are short and of one size. A search checks each hit against the record itself. */
export const digestOf = (table: IndexedTable, term: string): number =>
  parseInt(sha256(`${table} ${term}`).slice(0, 12), 16);

/** A stored record as readers see it, with the terms that find it and the figures that it counts toward. */
type Described<T> = { record: T; terms: Set<string>; counts: Tag[] };

export const DESCRIBE: { [T in IndexedTable]: (doc: string, source: RecordSource) => Described<Indexed[T]> } = {
  calls(doc, source) {
    const record = redactedCall(parseCall(doc), source);
    const tags = [...new Map(tagsOfCall(record).map((tag) => [tagTerm(tag), tag])).values()];
    const terms = new Set([...wordsOfCall(record), ...recordsOf(record).map(recordTerm), ...tags.map(tagTerm)]);
    return { record, terms, counts: [...tags, ...columnsOfCall(record, tags)] };
  },
  runs(doc, source) {
    const record = redactedRun(JSON.parse(doc) as Run, source);
    return { record, terms: new Set(wordsOfRun(record)), counts: columnsOfRun(record) };
  },
};
