import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Database } from "better-sqlite3";
import { PACKAGE_ROOT } from "../base/version.js";

export const HELPDESK = join(PACKAGE_ROOT, "examples", "helpdesk");

/** Direct access to a help desk's database, bypassing its server and the proxy. */
export interface Backend {
  file: string;
  spoilNext(tool: string, fault: "drop_write" | "lose_reply"): void;
  ticket(id: string): { status: string; priority: string; shipment: string };
  refunds(order: string): number[];
}

type Transact = <T>(work: (db: Database) => T, file: string) => T;

export async function openBackend(file: string): Promise<Backend> {
  const { transact } = (await import(pathToFileURL(join(HELPDESK, "database.mjs")).href)) as { transact: Transact };
  const ticket =
    "select t.status, priority, s.status as shipment from tickets t join shipments s using (order_id) where id = ?";
  return {
    file,
    spoilNext: (tool, fault) =>
      void transact((db) => db.prepare("insert into faults values (?, ?)").run(tool, fault), file),
    ticket: (id) => transact((db) => db.prepare(ticket).get(id) as ReturnType<Backend["ticket"]>, file),
    refunds: (order) =>
      transact(
        (db) => db.prepare("select amount from refunds where order_id = ?").pluck().all(order) as number[],
        file,
      ),
  };
}
