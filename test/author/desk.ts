import type { JsonObject } from "../../src/base/json.js";
import { lockText } from "../../src/config/lock.js";
import { folder, IDENTITIES } from "../support/program.js";

const text = { type: "string" };
const object = (properties: JsonObject, ...required: string[]) => ({ type: "object", properties, required });
const status = { type: "string", enum: ["open", "hold", "solved"] };
const ticket = object({ id: text, status, total: { type: "number" }, tags: { type: "array", items: text } });

export const TOOLS = [
  { name: "get_ticket", inputSchema: object({ id: text }, "id"), outputSchema: object({ ticket }) },
  { name: "search", inputSchema: object({ query: text }, "query") },
  { name: "update_ticket", inputSchema: object({ id: text, status, note: text, owner: object({ team: text }) }, "id") },
  {
    name: "refund",
    inputSchema: object({ id: text, amount: { type: "number" }, fee: { type: "number" } }, "id", "amount"),
  },
  { name: "notes", inputSchema: object({ action: { enum: ["list", "add"] }, id: text }, "action") },
];

export const ADAPTER = `lookups:
  ticket(id):
    tool: get_ticket
    args: { id: "\${id}" }
    select: result.ticket
  named(name): { tool: search, args: { query: "name eq \${quote(name)}" } }
  notes_of(id): { tool: notes, args: { action: list, id: "\${id}" } }
tools:
  get_ticket: { effect: read }
  search: { effect: read }
  notes:
    - { when: args.action == "list", effect: read }
    - { effect: write, verify: none, lock: args.id }
  update_ticket:
    effect: write
    idempotent: true
    verify:
      - read: ticket(args.id)
        expect: { status: "\${args.status}" }
  refund:
    effect: irreversible
    lock: args.id
    verify: none
`;

export const POLICY = `for: [support]
allow: [desk.*]
let:
  ticket: desk.ticket(args.id)
rules:
  - id: vip-stays-open
    tools: [desk.update_ticket]
    when: args.status == "solved" && ticket.tags.exists(t, t == "vip")
    then: deny
    message: Ticket \${args.id} is a VIP's.
  - id: large
    tools: [desk.refund]
    when: args.amount > 500
    then: hold
    approvers: [finance]
    quorum: 2
limits:
  - { id: budget, tools: [desk.refund], sum: args.amount, max: 1000, per: 24h }
`;

/** A project whose tools are pinned, and whose upstream cannot start. */
export function desk(files: Record<string, unknown> = {}, config: object = {}) {
  const upstreams = { desk: { command: "./no-such-server", adapter: "desk.yaml" } };
  return folder({
    "readback.yaml": { upstreams, policies: ["policy.yaml"], identities: IDENTITIES, ...config },
    "readback.lock": lockText(new Map([["desk", TOOLS]])),
    "desk.yaml": ADAPTER,
    "policy.yaml": POLICY,
    ...files,
  });
}
