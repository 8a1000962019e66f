import { z } from "zod";
import { found } from "./database.mjs";
import { tool } from "./tool.mjs";

const order_id = z.string().describe("Such as ORD-1042");

/**
 * @param {import("better-sqlite3").Database} db
 * @param {string} id
 */
function order(db, id) {
  const select = db.prepare(`
    select *, (select round(total(amount), 2) from refunds where order_id = orders.id) as refunded
    from orders where id = ?`);
  return found(select.get(id), `Order ${id}`);
}

/** @param {import("@modelcontextprotocol/server").McpServer} server */
export function billing(server) {
  tool(server, "get_order", "Read an order and the sum refunded so far.", z.object({ order_id }), (db, args) => ({
    order: order(db, args.order_id),
  }));

  tool(server, "list_refunds", "List an order's refunds.", z.object({ order_id }), (db, args) => ({
    items: db.prepare("select * from refunds where order_id = :order_id").all(args),
  }));

  tool(
    server,
    "refund",
    "Pay money back to the card of an order. It cannot be undone.",
    z.object({ order_id, amount: z.number().positive().describe("In dollars"), reason: z.string().optional() }),
    (db, args) => {
      order(db, args.order_id);
      const insert = db.prepare("insert into refunds (order_id, amount, reason) values (?, ?, ?) returning *");
      return { refund: insert.get(args.order_id, args.amount, args.reason) };
    },
  );
}
