import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Identity } from "../../src/model/receipt.js";
import type { Args, Tool } from "./bank.js";

/** As in adapter.yaml. */
export const REPEAT_WINDOW_MS = 40_000;
export const SETTLE_MS = 1000;
/** How long a limit counts a write, and how long a caller's idempotency key names one. */
export const DAY_MS = 86_400_000;
export const EXPIRE_MS = 20_000;
/** Long enough for the last call to end, its lease to run out, and a hold that it then opens to expire. */
export const AFTERMATH_MS = 30_000 + EXPIRE_MS;

export interface Budget {
  /** How much one agent may refund. */
  refunds: number;
  /** How many charges one agent may make before each needs an approval. */
  charges: number;
  /** The two are for all agents together. */
  shared?: boolean;
}

export const AGENTS: Identity[] = [
  { id: "bot", roles: ["agent"] },
  { id: "ann", roles: ["agent", "approver", "finance"] },
];
export const PEOPLE: Identity[] = [
  AGENTS[1]!,
  { id: "bob", roles: ["approver", "finance"] },
  { id: "cy", roles: ["approver", "finance"] },
  { id: "dee", roles: ["approver"] },
];

export const ORCHESTRATOR: Identity = { id: "workflow", roles: ["orchestrator"] };

export const keyOf = (id: string): string => `${id}-key-0123456789abcdef0123456789abcdef`;

/** Whose approval a call needs, said again here so that the checker does not rest on the policy engine. */
export function needs(tool: Tool, { amount }: Args): { quorum: number; role: string } {
  if (tool === "refund" && amount > 150) return { quorum: 2, role: "finance" };
  const held = tool === "send_email" || tool === "delete_card" || (tool === "refund" && amount > 100);
  return { quorum: held ? 1 : 0, role: "approver" };
}

function policy({ refunds, charges, shared }: Budget): string {
  const by = shared ? "" : "by: agent.id, ";
  return `
allow: [bank.*]
rules:
  - { id: small, tools: [bank.refund], when: args.amount <= 100, then: auto_approve }
  - { id: large, tools: [bank.refund], when: args.amount > 150, then: hold, approvers: [finance], quorum: 2 }
  - { id: blocked, tools: [bank.add_comment], when: bank.block(args.account) != null, then: deny }
limits:
  - { id: refunds, tools: [bank.refund], sum: args.amount, max: ${refunds}, per: 24h, ${by}then: deny }
  - { id: charges, tools: [bank.charge], max: ${charges}, per: 24h, ${by}then: hold }
`;
}

/** Writes readback.yaml and its policy into a new folder under `parent`, and returns that folder. */
export function writeTerms(
  parent: string,
  budget: Budget,
  settings: { url: string; store?: string; audit?: object },
): string {
  const dir = mkdtempSync(join(parent, "readback-"));
  const identities = [...AGENTS, ...PEOPLE].map(({ id, roles }) => [id, { key: keyOf(id), roles }]);
  const config = {
    listen: "127.0.0.1:0",
    store: settings.store,
    audit: settings.audit,
    deadline: "12s",
    policies: ["policy.yaml"],
    upstreams: { bank: { url: settings.url, timeout: "2s", adapter: join(import.meta.dirname, "adapter.yaml") } },
    identities: Object.fromEntries(identities),
    approvals: { wait: "1s", expire: `${EXPIRE_MS}ms` },
  };
  writeFileSync(join(dir, "readback.yaml"), JSON.stringify(config));
  writeFileSync(join(dir, "policy.yaml"), policy(budget));
  return dir;
}
