import { join } from "node:path";
import { transact } from "../../examples/helpdesk/database.mjs";
import { ReadbackClient } from "../../src/client/index.js";
import { folder, KEYS, ROOT, serve } from "../support/program.js";

const EXAMPLE = join(ROOT, "examples/helpdesk");

/** Settings for the example's help desk and billing servers, on a database of their own. */
export function helpdesk() {
  const file = join(folder(), "helpdesk.db");
  const upstream = (name: string) => ({
    command: process.execPath,
    args: [join(EXAMPLE, "server.mjs"), name],
    env: { HELPDESK_DB: file },
    adapter: join(EXAMPLE, "adapters", `${name}.yaml`),
  });
  return {
    config: {
      upstreams: { desk: upstream("desk"), billing: upstream("billing") },
      policies: [join(EXAMPLE, "policies")],
    },
    refunds: (amount: number) =>
      transact((db) => db.prepare("select * from refunds where amount = ?").all(amount), file),
    dropNextUpdate: () => transact((db) => db.exec("insert into faults values ('update_ticket', 'drop_write')"), file),
  };
}

export async function serveHelpdesk(more: object = {}) {
  const backend = helpdesk();
  const proxy = await serve({ ...backend.config, ...more });
  const as = (who: keyof typeof KEYS) => new ReadbackClient({ url: proxy.url, key: KEYS[who] });
  return { ...proxy, ...backend, as };
}

/** Above 50 it takes one approver, and above 500 two from finance. */
export const refund = (amount: number, more: object = {}) => ({ order_id: "ORD-1042", amount, ...more });
