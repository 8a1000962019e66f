import type { Call } from "../model/call.js";
import { readPending } from "./audit-log.js";
import { findCall, type Reader } from "./calls.js";

const PAGE = 500;
const MAX_PAGES = 40;

/**
 * The calls whose intent was stored after `first`'s, in that order. Undefined if there are too many to look through.
 * Only the audit log has this order: a call's own row is as old as its claim, which for a hold is long before its send.
 */
export async function callsSentSince(reader: Reader, first: Call): Promise<Call[] | undefined> {
  // An entry that is chained between the two reads comes twice.
  const ids = new Set<string>();
  for await (const { type, data } of latestEntries(reader)) {
    if (type !== "call.journaled") continue;
    const { id } = JSON.parse(data) as { id: string };
    if (id === first.id) return findCalls(reader, [...ids].toReversed());
    ids.add(id);
  }
  return undefined;
}

async function* latestEntries({ db }: Reader): AsyncGenerator<{ type: string; data: string }> {
  yield* (await readPending(db)).flatMap(({ entries }) => entries).toReversed();
  for (let page = 0, before = Number.MAX_SAFE_INTEGER; page < MAX_PAGES && before > 0; page++) {
    const entries = db.selectFrom("audit").select(["seq", "type", "data"]).where("seq", "<", before);
    const rows = await entries.orderBy("seq", "desc").limit(PAGE).execute();
    yield* rows;
    before = rows[PAGE - 1]?.seq ?? 0;
  }
}

async function findCalls(reader: Reader, ids: string[]): Promise<Call[]> {
  const calls: Call[] = [];
  for (const id of ids) {
    const call = await findCall(reader, id);
    if (call) calls.push(call);
  }
  return calls;
}
