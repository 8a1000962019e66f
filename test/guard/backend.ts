import { once } from "node:events";
import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { cleanUp } from "../support/program.js";

/** What goes wrong with one request. A function runs before it is applied, and may keep it waiting. */
export type Fault =
  "drop_write" | "lose_reply" | "lose_request" | "throw_after" | "refuse" | "429" | "503" | (() => unknown);

const PARAMETERS = {
  get_ticket: ["id"],
  search_tickets: ["customer"],
  get_account: ["id"],
  update_ticket: ["id", "status", "priority"],
  set_status: ["id", "status"],
  create_ticket: ["customer", "subject"],
  delete_ticket: ["id"],
  credit: ["id", "amount", "note"],
  keyed_credit: ["id", "amount", "request_id"],
  set_password: ["id", "password"],
  send_email: ["to", "body"],
};

export const ADAPTER = `
defaults: { settle: 0s }
lookups:
  ticket(id): { tool: get_ticket, args: { id: "\${id}" } }
  tickets_of(customer): { tool: search_tickets, args: { customer: "\${customer}" }, select: result.items }
  account(id): { tool: get_account, args: { id: "\${id}" } }
tools:
  get_ticket: { effect: read }
  search_tickets: { effect: read }
  get_account: { effect: read }
  update_ticket:
    effect: write
    idempotent: true
    verify: [{ read: ticket(args.id), expect: { status: "\${args.status}", priority: "\${args.priority}" } }]
  set_status:
    effect: write
    verify: [{ read: ticket(args.id), expect: { status: "\${args.status}" }, may_change: [] }]
    recheck: [300ms]
  create_ticket:
    effect: write
    verify: [{ read: tickets_of(args.customer), adds: { subject: "\${args.subject}" } }]
  delete_ticket:
    effect: irreversible
    summary: Delete ticket \${args.id}
    verify: [{ read: ticket(args.id), gone: true }]
  credit:
    effect: write
    verify: [{ read: account(args.id), require: after.credit == before.credit + args.amount }]
  keyed_credit:
    effect: write
    idempotency_key: request_id
    verify: [{ read: account(args.id), require: after.credit == before.credit + args.amount }]
  send_email: { effect: irreversible, verify: none }
`;

/** A help desk on the real SDK over HTTP, whose state and faults the test holds. */
export async function startBackend() {
  const ticket = (id: string) => ({ id, customer: "C1", status: "open", priority: "low", ssn: "078-05-1120" });
  const tickets: Record<string, Record<string, string>> = { 17: ticket("17"), 18: ticket("18") };
  const accounts: Record<string, { credit: number; password?: string }> = { A: { credit: 0 }, B: { credit: 0 } };
  const requests: { name: string; args: Record<string, never> }[] = [];
  const faults: Record<string, Fault[]> = {};
  const keys = new Set();

  function apply(name: string, args: Record<string, never>) {
    const { id } = args;
    if (name.endsWith("ticket") && name !== "create_ticket" && !tickets[id])
      throw new Error(`Ticket ${id as string} not found`);
    if (name === "get_ticket") return tickets[id];
    if (name === "get_account") return accounts[id];
    if (name === "search_tickets")
      return { items: Object.values(tickets).filter((each) => each.customer === args.customer) };
    if (name === "update_ticket" || name === "set_status") Object.assign(tickets[id], args);
    if (name === "create_ticket")
      tickets[100 + requests.length] = { ...ticket(String(100 + requests.length)), ...args };
    if (name === "delete_ticket") delete tickets[id];
    if (name === "set_password") accounts[id].password = args.password;
    if (name === "credit" || (name === "keyed_credit" && !keys.has(args.request_id)))
      accounts[id].credit += args.amount;
    keys.add(args.request_id);
    return { done: true };
  }

  const tools = Object.entries(PARAMETERS).map(([name, parameters]) => ({
    name,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(
        parameters.map((each) => [each, { type: each === "amount" ? "number" : "string" }]),
      ),
      required: parameters.slice(0, 1),
    },
  }));

  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const { name, arguments: args } = body.params ?? {};
    const fault = body.method === "tools/call" ? faults[name]?.shift() : undefined;
    if (body.method === "tools/call") requests.push({ name, args });
    if (typeof fault === "function") await fault();
    if (fault === "lose_reply") apply(name, args);
    if (fault === "lose_reply" || fault === "lose_request") return void request.socket.destroy();
    if (fault === "429" || fault === "503") return void response.writeHead(Number(fault)).end();

    const server = new Server({ name: "desk", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }) as never);
    server.setRequestHandler(CallToolRequestSchema, () => {
      try {
        if (fault === "refuse") throw new Error("Permission denied");
        const value = fault === "drop_write" ? { done: true } : apply(name, args);
        if (fault === "throw_after") throw new Error("Invalid arguments: expected string, received null");
        return { content: [{ type: "text", text: JSON.stringify(value) }] };
      } catch (error) {
        return { content: [{ type: "text", text: (error as Error).message }], isError: true };
      }
    });
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response, body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => http.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${(http.address() as { port: number }).port}/mcp`,
    tickets,
    accounts,
    fail: (name: string, ...next: (Fault | undefined)[]) => void (faults[name] = next as Fault[]),
    sent: (name: string) => requests.filter((each) => each.name === name).map(({ args }) => args),
    /** Keeps the next request to this tool waiting until it is let go. */
    stall(name: string) {
      let [arrive, letGo] = [() => {}, () => {}];
      const arrived = new Promise<void>((resolve) => (arrive = resolve));
      const gate = new Promise<void>((resolve) => (letGo = resolve));
      faults[name] = [() => (arrive(), gate)];
      return { arrived, letGo };
    },
  };
}
