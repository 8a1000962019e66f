import type { Approval } from "../../src/model/approval.js";
import type { Call } from "../../src/model/call.js";
import type { Incident } from "../../src/model/incident.js";
import type { Run } from "../../src/model/run.js";
import { entryHash, GENESIS } from "../../src/store/audit-chain.js";
import type { Db } from "../../src/store/schema.js";

/** What the proxy's store holds at the end. */
export interface Books {
  /** In order, without repeats. */
  calls: Call[];
  approvals: Approval[];
  incidents: Incident[];
  runs: Run[];
  lockHolders: string[];
  /** The calls that have a share of a limit. */
  spenders: string[];
  /** "type id" for each entry of the audit log, as far as its chain holds. */
  audited: Set<string>;
}

export async function readBooks(db: Db): Promise<Books> {
  const docs = async <T>(table: "calls" | "approvals" | "incidents" | "runs"): Promise<T[]> =>
    (await db.selectFrom(table).select("doc").orderBy("seq").execute()).map(({ doc }) => JSON.parse(doc) as T);
  const audited = new Set<string>();
  let prev = GENESIS;
  for (const entry of await db.selectFrom("audit").selectAll().orderBy("seq").execute()) {
    if (entry.hash !== (prev = entryHash({ ...entry, prev }))) break;
    audited.add(`${entry.type} ${(JSON.parse(entry.data) as { id?: string }).id}`);
  }
  return {
    calls: (await docs<Call>("calls")).filter(({ repeatOf }) => repeatOf === undefined),
    approvals: await docs("approvals"),
    incidents: await docs("incidents"),
    runs: await docs("runs"),
    lockHolders: (await db.selectFrom("locks").select("call").execute()).map(({ call }) => call),
    spenders: (await db.selectFrom("spends").select("call").execute()).map(({ call }) => call),
    audited,
  };
}
