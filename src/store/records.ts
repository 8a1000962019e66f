import type { Rulebook } from "../config/rulebook.js";
import type { Call } from "../model/call.js";
import type { Message } from "../model/message.js";
import type { Identity } from "../model/receipt.js";
import type { Run } from "../model/run.js";
import { redactStoredCall } from "../redaction/call.js";
import { allHiddenFields, hiddenFieldsOf, type Redactions } from "../redaction/lookups.js";
import { maskRecord, redactTerms } from "../redaction/record.js";
import type { Reader } from "./calls.js";
import { redactMessages } from "./message-redaction.js";
import { messagesOfRun } from "./messages.js";
import * as queries from "./queries.js";
import type { Db } from "./schema.js";

export type { Page, Paging } from "./queries.js";

/** Enough to read approvals and incidents. */
export interface StoreSource {
  store: { db: Db };
  settings: { secrets: readonly string[] };
}

/** The store, and the policies that say which of its contents are hidden. A guard is one. */
export interface RecordSource extends StoreSource {
  rulebook: Rulebook;
  access(caller: { agent: Identity }): Redactions;
}

// Pages and routes read the store through this file and search/search.ts alone, and all that they return is already redacted.

type Redact<T, Source = RecordSource> = (record: T, source: Source) => T;

export const redactedCall: Redact<Call> = (stored, source) => {
  const fields = hiddenFieldsOf(stored, source.access({ agent: stored.agent }), source.rulebook);
  return redactStoredCall(stored, fields, source.settings.secrets);
};

export const redactedRun: Redact<Run> = (stored, source) => {
  const fields = allHiddenFields(source.access({ agent: stored.agent }), source.rulebook);
  return masked({ ...stored, terms: redactTerms(stored.terms, fields) }, source);
};

/** Approvals, incidents and verdicts lose their redacted fields before they are stored. */
const masked = <T extends object>(stored: T, { settings }: StoreSource): T => maskRecord(stored, settings.secrets);

const one =
  <T, Source extends StoreSource>(get: (db: Db, id: string) => Promise<T | undefined>, redact: Redact<T, Source>) =>
  async (source: Source, id: string): Promise<T | undefined> => {
    const stored = await get(source.store.db, id);
    return stored && redact(stored, source);
  };

const many =
  <T, Filter, Source extends StoreSource>(
    list: (db: Db, filter?: Filter) => Promise<queries.Page<T>>,
    redact: Redact<T, Source>,
  ) =>
  async (source: Source, filter?: Filter): Promise<queries.Page<T>> => {
    const page = await list(source.store.db, filter);
    return { ...page, items: page.items.map((stored) => redact(stored, source)) };
  };

export const getCall = one(queries.getCall, redactedCall);
export const getRun = one(queries.getRun, redactedRun);
export const getApproval = one(queries.getApproval, masked);
export const getIncident = one(queries.getIncident, masked);

export const listCalls = many(queries.listCalls, redactedCall);
export const listRuns = many(queries.listRuns, redactedRun);
export const listApprovals = many(queries.listApprovals, masked);
export const listIncidents = many(queries.listIncidents, masked);

export async function listMessages(source: RecordSource & { store: Reader }, of: Run): Promise<Message[]> {
  const { store, rulebook, settings } = source;
  const redactions = { access: source.access({ agent: of.agent }), rulebook, secrets: settings.secrets };
  return redactMessages(store, of, await messagesOfRun(store, of.id), redactions);
}
