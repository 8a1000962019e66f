// Calls in the shapes that the guard stores, for fill-store.ts.
import type { JsonObject } from "../src/base/json.js";
import type { AnsweredCall } from "../src/model/call.js";
import type { Evidence } from "../src/model/evidence.js";
import type { Finding } from "../src/model/receipt.js";

export type Dice = () => number;

const NOUNS = ["ticket", "order", "invoice", "contact", "shipment", "note"];

/** The first of each list is by far the most common. */
export const AGENTS = ["support", "billing", "triage", "sales", "returns", "fraud", "ops", "docs"].map(
  (team) => `${team}-bot`,
);
export const READS = NOUNS.flatMap((noun) => [`desk.get_${noun}`, `desk.search_${noun}s`]);
export const WRITES = NOUNS.flatMap((noun) => [`desk.update_${noun}`, `desk.close_${noun}`]);

export function skewed<T>(all: readonly T[], dice: Dice): T {
  return all[Math.floor(dice() ** 3 * all.length)] as T;
}

/** Seven in ten are reads. Of the writes, nine in ten verify, and every other outcome occurs. */
export function madeUpCall(given: Pick<AnsweredCall, "id" | "run" | "agent" | "createdAt">, dice: Dice): AnsweredCall {
  const reads = dice() < 0.7;
  const tool = skewed(reads ? READS : WRITES, dice);
  const id = String(Math.floor(dice() * 90_000) + 10_000);
  const record = { id, customer_id: `CUS-${id}`, subject: "My order is late", status: "open", priority: "normal" };
  const tookMs = 5 + Math.floor(dice() * 120);
  const call: AnsweredCall = {
    tool,
    exposedAs: tool.slice("desk.".length),
    args: reads ? { id } : { id, status: "solved" },
    effect: reads ? "read" : "write",
    idempotent: true,
    entry: 0,
    rulebook: "0".repeat(64),
    isolationKey: "",
    state: "answered",
    outcome: "ok",
    class: "ok",
    delivery: "accepted",
    claims: { tried: true, changed: null, safe: true, persists: null },
    rules: [],
    findings: [],
    attempts: [{ at: given.createdAt, tookMs, class: "ok", end: "answered" }],
    reply: { content: [{ type: "text", text: JSON.stringify(record) }] },
    facts: {},
    evidence: [],
    rechecks: [],
    locks: [],
    repeatWindowMs: 600_000,
    redact: [],
    answeredAt: given.createdAt + tookMs,
    owner: null,
    dueAt: null,
    ...given,
  };
  return Object.assign(call, reads ? dice() < 0.03 && failure(dice) : write(call, record, dice));
}

function failure(dice: Dice): Partial<AnsweredCall> {
  const kind = skewed(["not_found", "invalid_arguments", "rate_limited", "unavailable", "timeout"] as const, dice);
  return { outcome: "failed", class: kind, delivery: "refused", upstreamError: `The request failed: ${kind}` };
}

function write(call: AnsweredCall, before: JsonObject, dice: Dice): Partial<AnsweredCall> {
  const record = `desk.ticket(${JSON.stringify(before.id)})`;
  const read = (after: JsonObject, findings: Finding[]): Partial<AnsweredCall> => {
    const [expected, changed] = [{ status: "solved" }, after === before ? [] : ["status"]];
    const lookups = ["desk.ticket"];
    const evidence: Evidence = {
      check: 0,
      usesResult: false,
      record,
      lookups,
      before,
      after,
      expected,
      findings,
      changed,
      lasting: [],
    };
    const claims = { ...call.claims, changed: findings.length === 0 };
    return { evidence: [evidence], findings, claims, facts: { [record]: { value: before } }, sentAt: call.createdAt };
  };
  const unsent = { attempts: [], reply: undefined, class: undefined, claims: { ...call.claims, tried: false } };
  const roll = dice();
  if (roll < 0.002) return { outcome: "unknown", class: "timeout", delivery: "doubtful", why: "No reply came." };
  if (roll < 0.01) {
    const finding: Finding = { kind: "missing_effect", record, path: "status", expected: "solved", actual: "open" };
    return { outcome: "mismatch", ...read(before, [finding]) };
  }
  if (roll < 0.015) return { ...unsent, outcome: "rejected", reason: "refused", rules: [HOLD] };
  if (roll < 0.055) {
    const id = skewed(["open-exception-stays-open", "own-customers-only", "business-hours", "daily-budget"], dice);
    return { ...unsent, outcome: "denied", rules: [{ id, then: "deny", message: "The policy does not allow this." }] };
  }
  if (roll < 0.075) return failure(dice);
  if (roll < 0.1) return { outcome: "unverified", why: "No check applied." };
  const verified: Partial<AnsweredCall> = { outcome: "verified", ...read({ ...before, status: "solved" }, []) };
  if (roll < 0.105) return { ...verified, class: "timeout", delivery: "doubtful" };
  return roll < 0.15 ? { ...verified, rules: [HOLD] } : verified;
}

export const HOLD = { id: "key-accounts", then: "hold", message: "This customer is a key account." } as const;
