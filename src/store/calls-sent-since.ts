import type { Call } from "../model/call.js";
import { findCall, type Reader } from "./calls.js";

const PAGE = 500;
const MAX_PAGES = 40;

/**
 * The calls whose intent was stored after `first`'s, in that order. Undefined if there are too many to look through.
 * Only the audit log has this order: a call's own row is as old as its claim, which for a hold is long before its send.
 */
export async function callsSentSince(reader: Reader, first: Call): Promise<Call[] | undefined> {
  const ids: string[] = [];
  for (let page = 0, before = Number.MAX_SAFE_INTEGER; page < MAX_PAGES; page++) {
    const entries = reader.db.selectFrom("audit").select(["seq", "type", "data"]).where("seq", "<", before);
    const rows = await entries.orderBy("seq", "desc").limit(PAGE).execute();
    for (const { data } of rows.filter(({ type }) => type === "call.journaled")) {
      const { id } = JSON.parse(data) as { id: string };
      if (id === first.id) return findCalls(reader, ids.toReversed());
      ids.push(id);
    }
    before = rows[PAGE - 1]?.seq ?? 0;
    if (before === 0) break;
  }
  return undefined;
}

async function findCalls(reader: Reader, ids: string[]): Promise<Call[]> {
  const calls: Call[] = [];
  for (const id of ids) {
    const call = await findCall(reader, id);
    if (call) calls.push(call);
  }
  return calls;
}
