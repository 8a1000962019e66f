import { extended } from "../../base/extended.js";
import type { JsonObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import type { Call, JournaledCall, NewCall, Question } from "../../model/call.js";
import { IDEMPOTENCY_KEY } from "../../model/receipt.js";
import { userOf } from "../../model/user.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { verifyOnce } from "../facts/checks.js";
import { commit } from "../lifecycle/commit.js";
import { transition } from "../lifecycle/transition.js";
import { prepareCommit } from "./commit-rehearsed.js";
import { type CallContext, checksOf } from "./context.js";

/** Of the time that is left, the share that a write keeps for reading back, and the maximum. */
const READ_BACK_SHARE = 0.25;
const MAX_READ_BACK_MS = 5000;

/** Sends the call, again only where that is safe, and returns it with how that went. */
export async function send<Sendable extends NewCall | JournaledCall>(
  context: CallContext,
  call: Sendable,
): Promise<Sendable> {
  const { deps, tool, deadline, progress, peer } = context;
  const upstream = deps.upstreams.get(tool.upstream, userOf(call));
  if (!upstream) throw new Error(`there is no upstream ${tool.upstream}`);
  const checks = checksOf(context, call);
  const { entry } = checks;
  const reads = entry.effect === "read";
  const asItCame = context.mode === "observe";
  const idempotencyKey = asItCame ? undefined : entry.idempotencyKey;
  const leftMs = deadline.untilMs - deps.clock.now();
  const keptMs = call.evidence.length > 0 || call.rehearsal ? Math.min(MAX_READ_BACK_MS, leftMs * READ_BACK_SHARE) : 0;
  const questions: Question[] = [];
  let current: NewCall | JournaledCall = call;

  progress.reach({ at: "sent", call });
  const sent = await upstream.callTool({
    tool: tool.name,
    args: idempotencyKey === undefined ? call.args : { ...call.args, [idempotencyKey]: call.id },
    keyArgument: idempotencyKey,
    meta: forwarded(context.meta),
    adapter: tool.adapter,
    attempts: asItCame ? 1 : entry.retry.attempts,
    untilMs: () => deadline.untilMs - keptMs,
    // An undo that is sent again could land on a change made since its records were compared.
    safeToResend: reads || (entry.idempotent && !context.undo) || idempotencyKey !== undefined,
    nothingLanded: async () => {
      const { effectAbsent, moved } = await verifyOnce(checks, call);
      return effectAbsent && !moved;
    },
    beforeCommit: async (trial, transaction) => {
      if (current.state !== "journaled") return false;
      current = await prepareCommit(context, current, trial, transaction);
      return !current.rehearsal?.differed;
    },
    purpose: "call",
    // Once its intent is journaled, a write finishes without its client.
    signal: reads ? context.signal : undefined,
    peer: peer && journaling(context, call, peer, questions),
  });

  const result = {
    attempts: sent.tries,
    class: sent.class,
    delivery: sent.delivery,
    refusalUnproved: sent.refusalUnproved,
    reply: sent.reply && maskSecrets(sent.reply, deps.settings.secrets),
    upstreamError: sent.words || undefined,
    retryAfterMs: sent.retryAfterMs,
    questions: questions.length > 0 ? questions : undefined,
  };
  const after = transition(current, { type: "sent", result }, deps.store.now()).call as Sendable;
  progress.reach({ at: "sent", call: after });
  return after;
}

function forwarded(meta: JsonObject | undefined): JsonObject | undefined {
  if (meta?.[IDEMPOTENCY_KEY] === undefined) return meta;
  const { [IDEMPOTENCY_KEY]: _, ...rest } = meta;
  return rest;
}

/** The client, with each of its answers added to `questions`, and on disk before the upstream hears it. */
function journaling({ deps, deadline }: CallContext, call: Call, peer: Peer, questions: Question[]): Peer {
  const client = deadline.pausingFor(peer);
  return extended(client, {
    async ask(method: string, params: JsonObject, key?: string) {
      const answer = await client.ask(method, params, key);
      questions.push({ method, params, answer });
      if (call.state === "journaled")
        await deps.store.write((tx) => commit(deps, tx, call, { type: "questions_answered", questions }));
      return answer;
    },
  });
}
