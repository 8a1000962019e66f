import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Guard } from "../guard/guard.js";
import { backlogOf } from "../store/backlog.js";
import { within } from "../upstream/within.js";

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
/** Well inside Prometheus's own timeout, so that a stuck store is reported and does not lose the scrape. */
const STORE_WITHIN_MS = 2000;

const BACKLOG = {
  holds_pending: "Holds that wait for a person.",
  incidents_open: "Incidents that no read and no person has closed.",
  notifications_waiting: "Messages that a channel has not taken yet.",
  overdue_seconds: "How late the oldest due recheck, recovery or approved call is.",
};

/** It needs no credential, so labels are only names from the files: never an agent, an argument or a record. */
export function serveMetrics(
  app: FastifyInstance,
  guard: Guard,
  storeIsWritable: () => Promise<boolean>,
): { countAuthFailure: (endpoint: string) => void } {
  const registry = new Registry();
  const named = <const Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name: `readback_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });

  const calls = new Counter(named("calls_total", "Answers to tool calls, without repeats.", "tool", "outcome"));
  const repeats = new Counter(named("repeats_total", "Calls that were answered from an earlier one.", "tool"));
  const attempts = new Counter(named("attempts_total", "Attempts at sending a call.", "tool", "class"));
  const rules = new Counter(named("rule_hits_total", "Rules and limits that matched or failed.", "rule", "then"));
  const seconds = new Histogram({
    ...named("call_duration_seconds", "Time to an answer.", "effect"),
    buckets: SECONDS,
  });
  guard.onCall((call, tookMs) => {
    const { tool } = call;
    seconds.observe({ effect: call.effect }, tookMs / 1000);
    if (call.repeatOf !== undefined) return repeats.inc({ tool });
    calls.inc({ tool, outcome: call.outcome });
    for (const attempt of call.attempts) attempts.inc({ tool, class: attempt.class });
    for (const { id, then, mode } of call.rules) rules.inc({ rule: id, then: mode ? `shadow_${then}` : then });
  });

  const unknown = new Counter(named("unknown_tool_calls_total", "Calls to hidden or unknown tools.", "tool"));
  guard.onUnknownTool((hidden) => unknown.inc({ tool: hidden ?? "" }));
  const authFailures = new Counter(named("auth_failures_total", "Wrong keys and refused tokens.", "endpoint"));

  const upstreamUp = new Gauge(named("upstream_up", "Whether it is connected, with its breaker closed.", "upstream"));
  const storeUp = new Gauge(named("store_up", "Whether the store took a write and answered a read for this scrape."));
  const backlogs = Object.entries(BACKLOG).map(([name, help]) => [name, new Gauge(named(name, help))] as const);
  app.get("/metrics", async (_request, reply) => {
    for (const upstream of guard.upstreams.values())
      upstreamUp.set({ upstream: upstream.name }, Number(upstream.health().up));
    const reading = backlogOf(guard.store).catch(() => undefined);
    const writable = storeIsWritable();
    const backlog: Record<string, number> | undefined = await within(guard.clock, STORE_WITHIN_MS, reading);
    storeUp.set(Number(backlog !== undefined && (await writable)));
    for (const [name, gauge] of backlogs) gauge.set(backlog?.[name] ?? NaN);
    return reply.type(registry.contentType).send(await registry.metrics());
  });
  return { countAuthFailure: (endpoint) => authFailures.inc({ endpoint }) };
}
