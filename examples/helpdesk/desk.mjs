import { z } from "zod";
import { found } from "./database.mjs";
import { tool } from "./tool.mjs";

const id = z.string().describe("The ticket's number, such as 17");
const status = z.enum(["new", "open", "hold", "solved"]);
const priority = z.enum(["low", "normal", "high", "urgent"]);

/** @param {import("@modelcontextprotocol/server").McpServer} server */
export function desk(server) {
  tool(server, "get_ticket", "Read a ticket.", z.object({ id }), (db, args) => ({
    ticket: found(db.prepare("select * from tickets where id = :id").get(args), `Ticket ${args.id}`),
  }));

  tool(server, "search_tickets", "List a customer's tickets.", z.object({ customer_id: z.string() }), (db, args) => ({
    items: db.prepare("select * from tickets where customer_id = :customer_id").all(args),
  }));

  tool(server, "get_shipment", "Read an order's tracking status.", z.object({ order_id: z.string() }), (db, args) => ({
    shipment: found(
      db.prepare("select * from shipments where order_id = :order_id").get(args),
      `Shipment of ${args.order_id}`,
    ),
  }));

  tool(
    server,
    "update_ticket",
    "Change a ticket's status or priority.",
    z.object({ id, status: status.optional(), priority: priority.optional() }),
    (db, args) => {
      const update = db.prepare(`
        update tickets set status = coalesce(?, status), priority = coalesce(?, priority), updated_at = ?
        where id = ? returning *`);
      const ticket = update.get(args.status, args.priority, new Date().toISOString(), args.id);
      return { ticket: found(ticket, `Ticket ${args.id}`) };
    },
  );

  tool(
    server,
    "create_ticket",
    "Open a ticket for a customer.",
    z.object({ customer_id: z.string(), subject: z.string(), order_id: z.string().optional() }),
    (db, args) => {
      const insert = db.prepare(`
        insert into tickets (id, customer_id, order_id, subject, updated_at)
        values ((select coalesce(max(id + 0), 0) + 1 from tickets), ?, ?, ?, ?) returning *`);
      return { ticket: insert.get(args.customer_id, args.order_id, args.subject, new Date().toISOString()) };
    },
  );

  tool(server, "delete_ticket", "Delete a ticket for good.", z.object({ id }), (db, args) => ({
    deleted: found(
      db.prepare("delete from tickets where id = :id returning id").pluck().get(args),
      `Ticket ${args.id}`,
    ),
  }));
}
