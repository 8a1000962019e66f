import { extended } from "../../base/extended.js";
import type { JsonObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import { IDEMPOTENCY_KEY } from "../../model/receipt.js";
import { withoutCredentials } from "../../redaction/secrets.js";
import { saveCall } from "../../store/calls.js";
import type { GuardDeps } from "../deps.js";
import { LEASE_MS } from "../lifecycle/leases.js";
import { offTheClock } from "../off-the-clock.js";
import type { Work } from "./context.js";
import { readOnce } from "./read-back.js";

/** Of the time that is left, the share that a write keeps for reading back, and the most. */
const READ_BACK_SHARE = 0.25;
const MAX_READ_BACK_MS = 5000;

/** Sends the call, again only where that is safe, and notes on it how that went. */
export async function send(deps: GuardDeps, work: Work): Promise<void> {
  const { call, entry, tool, reading, signal } = work;
  const upstream = deps.upstreams.get(tool.upstream);
  if (!upstream) throw new Error(`there is no upstream ${tool.upstream}`);
  const reads = entry.effect === "read";
  const leftMs = reading.from.untilMs - deps.clock.now();
  const keptMs = call.evidence.length > 0 ? Math.min(MAX_READ_BACK_MS, leftMs * READ_BACK_SHARE) : 0;

  work.leaving = true;
  const sent = await upstream.callTool({
    tool: tool.name,
    args: entry.idempotencyKey === undefined ? call.args : { ...call.args, [entry.idempotencyKey]: call.id },
    meta: forwarded(work.meta),
    adapter: tool.adapter,
    attempts: entry.retry.attempts,
    untilMs: () => reading.from.untilMs - keptMs,
    safeToResend: reads || entry.idempotent || entry.idempotencyKey !== undefined,
    nothingLanded: async () => {
      const { error, moved, effectSeen, metBefore } = await readOnce(call, entry, tool.adapter.names, reading);
      return error === undefined && !moved && (!effectSeen || metBefore);
    },
    purpose: "call",
    // Once its intent is journaled, a write finishes without its client.
    signal: reads ? signal : undefined,
    peer: work.peer && journaling(deps, work, work.peer),
  });

  call.attempts = sent.tries;
  call.class = sent.class;
  call.delivery = sent.delivery;
  call.claims = { ...call.claims, tried: sent.delivery !== "never_left" };
  if (sent.reply) call.reply = withoutCredentials(sent.reply, deps.settings.secrets);
  if (sent.words) call.upstreamError = sent.words;
  if (sent.retryAfterMs !== undefined) call.retryAfterMs = sent.retryAfterMs;
}

function forwarded(meta: JsonObject | undefined): JsonObject | undefined {
  if (meta?.[IDEMPOTENCY_KEY] === undefined) return meta;
  const { [IDEMPOTENCY_KEY]: _, ...rest } = meta;
  return rest;
}

/** The client, with each of its answers on disk before the upstream hears it. */
function journaling({ store, clock }: GuardDeps, work: Work, peer: Peer): Peer {
  const client = offTheClock(clock, work, peer);
  return extended(client, {
    async ask(method: string, params: JsonObject) {
      const answer = await client.ask(method, params);
      const { call } = work;
      (call.questions ??= []).push({ method, params, answer });
      if (call.state !== "journaled") return answer;
      const saved = await store.write((tx) => saveCall(tx, { ...call, dueAt: tx.now + LEASE_MS }, call.owner ?? ""));
      if (!saved) throw new Error("the answer could not be stored");
      return answer;
    },
  });
}
