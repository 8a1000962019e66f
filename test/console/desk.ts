import { ReadbackClient } from "../../src/client/index.js";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { freePort, IDENTITIES, KEYS, serve } from "../support/program.js";

export const LEAD_KEY = "lead-key-0123456789abcdefghijklmn";

const hold = (id: string, when: string, more: object) => ({ id, tools: ["desk.*"], when, then: "hold", ...more });

const POLICY = {
  for: ["support"],
  allow: ["desk.*"],
  rules: [
    hold("finance", 'args.priority == "money" || args.priority == "both"', { approvers: ["finance"], quorum: 2 }),
    hold("leads", 'args.priority == "urgent" || args.priority == "both"', { approvers: ["lead"] }),
  ]
    .map((rule) => ({ ...rule, tools: ["desk.update_ticket"] }))
    .concat([
      { id: "new-tickets", tools: ["desk.create_ticket"], when: 'args.subject == "Refund"', then: "hold" },
      { id: "ask-first", tools: ["desk.delete_ticket"], when: "true", then: "confirm" },
      { id: "mail", tools: ["desk.send_email"], when: "true", then: "auto_approve" },
      { id: "never-spam", tools: ["desk.set_status"], when: 'args.status == "spam"', then: "deny" },
      { id: "no-passwords", tools: ["desk.set_password"], then: "deny" } as never,
      { id: "trial", tools: ["desk.credit"], when: "args.amount > 5", then: "deny", mode: "shadow" } as never,
    ]),
  limits: [{ id: "budget", tools: ["desk.credit"], sum: "args.amount", max: 100, per: "24h", then: "deny" }],
  redact: [{ tools: ["desk.*"], fields: ["ssn"] }],
};

/** A proxy with a rule of each kind. The agent "other" has only the tools of an upstream that is down. */
export async function serveDesk() {
  const desk = await startBackend();
  const proxy = await serve(
    {
      identities: { ...IDENTITIES, lead: { key: LEAD_KEY, roles: ["approver"] } },
      secret_key: "k".repeat(40),
      approvals: { wait: "0s", max_pending: 100 },
      upstreams: {
        desk: { url: desk.url, adapter: "./desk.yaml" },
        wiki: { url: desk.url, user_auth: { token: {} } },
        down: { url: `http://127.0.0.1:${await freePort()}/mcp` },
      },
      policies: ["policy.yaml", "other.yaml"],
    },
    {
      "desk.yaml": ADAPTER.replace("set_status:", "set_status:\n    when: args.status != 'other'"),
      "policy.yaml": POLICY,
      "other.yaml": { for: ["other"], allow: ["down.*"] },
    },
  );
  const agent = await overHttp(proxy);
  return {
    desk,
    proxy,
    as: (key: string = KEYS.first) => new ReadbackClient({ url: proxy.url, key }),
    call: async (tool: string, args: object) => receiptOf(await agent.call(tool, { ...args })),
    addTicket: (id: string) => void (desk.tickets[id] = { ...desk.tickets[18], id }),
  };
}
