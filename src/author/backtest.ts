import { instant } from "../base/clock.js";
import { matches } from "../config/pattern.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Settings } from "../config/settings.js";
import type { Call } from "../model/call.js";
import { redactorFor } from "../redaction/call.js";
import { hiddenFieldsOf } from "../redaction/lookups.js";
import { redactRecord } from "../redaction/record.js";
import { findCall, type Reader } from "../store/calls.js";
import { listCalls } from "../store/queries.js";
import { OfflineEvaluator } from "./evaluate-offline.js";
import { firing, Replay, type Replayed, sameStance } from "./replay.js";

const PAGE = 200;

export interface BacktestOptions {
  sinceMs?: number | undefined;
  agent?: string | undefined;
  /** A name or a glob. */
  tool?: string | undefined;
  /** How many calls each group lists. All are counted. */
  examples: number;
}

export type Example = { id: string; at: string; agent: string; outcome: string; details: string[] };

/** Calls to one tool that would differ in one way. `now` is absent where that cannot be determined. */
export type Group = {
  tool: string;
  was: { action: string; rules: string[] };
  now?: { action: string; rules: string[] };
  needs?: string[];
  count: number;
  calls: Example[];
};

export type BacktestReport = {
  calls: number;
  same: number;
  changed: number;
  undecided: number;
  /** Repeats, and calls that ended before the policies were evaluated. */
  skipped: number;
  /** Upstreams whose arguments were evaluated without their schemas. */
  unpinned: string[];
  groups: Group[];
};

/** How `rulebook` would have decided the stored calls, on the facts that were stored with them. */
export async function backtest(
  store: Reader,
  { bounds, runs, secrets }: Settings,
  rulebook: Rulebook,
  { sinceMs = 0, agent, tool = "*", examples }: BacktestOptions,
): Promise<BacktestReport> {
  const evaluator = new OfflineEvaluator(rulebook, rulebook.pins, bounds.steps);
  const replay = new Replay(store, evaluator, bounds);
  const counts = { calls: 0, same: 0, changed: 0, undecided: 0, skipped: 0 };
  const groups = new Map<string, Group>();
  const unpinned = new Set<string>();
  // Calls that are left out of the report still use up their share of a limit.
  const limits = rulebook.policies.flatMap((policy) => policy.limits);
  const leadInMs = Math.max(0, ...limits.map(({ per }) => (per === "run" ? runs.expireMs : per.windowMs)));
  for await (const call of callsSince(store, Math.max(0, sinceMs - leadInMs))) {
    const wanted = call.createdAt >= sinceMs && matches(tool, call.tool) && (agent ?? call.agent.id) === call.agent.id;
    if (!wanted && evaluator.access(call.agent).terms(call.tool).limits.length === 0) continue;
    const replayed = await replay.next(call);
    if (!wanted) continue;
    const kind = kindOf(replayed);
    counts.calls++;
    counts[kind]++;
    const upstream = evaluator.tool(call.tool)?.upstream;
    if (upstream !== undefined && !rulebook.pins.has(upstream)) unpinned.add(upstream);
    if (!replayed || kind === "same") continue;

    const { details: said, ...heading } = described(call, replayed);
    const redactor = redactorFor(hiddenFieldsOf(call, evaluator.access(call.agent), rulebook), call);
    const details = redactRecord(said, redactor, [...secrets, ...(call.secrets ?? [])]);
    const key = JSON.stringify(heading);
    const group = groups.get(key) ?? { ...heading, count: 0, calls: [] };
    groups.set(key, group);
    const example = { id: call.id, at: instant(call.createdAt), agent: call.agent.id, outcome: call.outcome, details };
    if (group.count++ < examples) group.calls.push(example);
  }
  return { ...counts, unpinned: [...unpinned], groups: [...groups.values()].sort((a, b) => b.count - a.count) };
}

async function* callsSince(store: Reader, sinceMs: number): AsyncGenerator<Call> {
  let cursor: string | undefined;
  do {
    const page = await listCalls(store.db, { sinceMs, cursor, oldestFirst: true, limit: PAGE });
    // A listing has no secret arguments, and rules may read them.
    for (const { id } of page.items) yield* [await findCall(store, id)].filter((call) => call !== undefined);
    cursor = page.next;
  } while (cursor !== undefined);
}

function kindOf(replayed: Replayed | undefined): "skipped" | "undecided" | "same" | "changed" {
  if (!replayed) return "skipped";
  if ("needs" in replayed) return "undecided";
  return sameStance(replayed.was, replayed.now) ? "same" : "changed";
}

function described(call: Call, replayed: Replayed): Omit<Group, "count" | "calls"> & { details: string[] } {
  const head = { tool: call.tool, was: { action: replayed.was.action, rules: firing(replayed.was) } };
  if ("needs" in replayed) {
    const needs = [...new Set(replayed.needs.map((need) => need.replace(/^([^\s(]+)\(.*/s, "$1")))];
    return { ...head, needs, details: replayed.needs.filter((need) => !needs.includes(need)) };
  }
  const { action, rules, problems } = replayed.now;
  const ids = firing(replayed.now);
  const said = rules
    .filter(({ id }) => ids.includes(id) || ids.includes(`${id} (error)`))
    .flatMap(({ message }) => message ?? []);
  return { ...head, now: { action, rules: ids }, details: problems ?? said };
}
