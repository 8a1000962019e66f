import { systemClock as clock } from "../../base/clock.js";
import { systemRandom as random } from "../../base/random.js";
import type { Settings } from "../../config/settings.js";
import { type Fact, Facts, type Need, withFacts } from "../../expr/facts.js";
import type { Connection } from "../../upstream/connection.js";
import { Lookups } from "../../upstream/lookups.js";
import { Upstream } from "../../upstream/upstream.js";
import type { Situation } from "../evaluate-offline.js";
import type { Inquiry } from "./explain.js";

/** Adds the answers of the lookups that the rules need and that were not given. */
export async function withLiveFacts(
  inquiry: Inquiry,
  settings: Settings,
  connections: ReadonlyMap<string, Connection>,
): Promise<Inquiry> {
  const { evaluator, call, situation } = inquiry;
  const { bounds, secrets, deadlineMs } = settings;
  const upstreams = [...settings.upstreams.values()].flatMap(({ name, timeoutMs }) => {
    const connection = connections.get(name);
    const deps = { clock, random, timeoutMs, secrets, maxSteps: bounds.steps };
    return connection ? [[name, new Upstream(connection, deps)] as const] : [];
  });
  const lookups = new Lookups(new Map(upstreams), { clock, bounds });
  const untilMs = clock.now() + deadlineMs;
  const options = {
    rulebook: evaluator.rulebook,
    nowMs: situation.nowMs,
    untilMs: () => untilMs,
    fresh: true,
    purpose: "lookup",
  } as const;
  const fetch = async (need: Need): Promise<Fact> =>
    need === "changes"
      ? { error: "explain runs no statement; give its rows with --given" }
      : typeof need === "string"
        ? { value: [] }
        : lookups.fetch(need, options);

  const fetched = new Facts();
  const known = await withFacts(fetched, fetch, bounds.lookups, (): Situation => {
    const soFar = { ...situation, facts: [fetched.table(), ...situation.facts] };
    const evaluation = evaluator.evaluate(call, soFar);
    if ("context" in evaluation) for (const need of evaluation.context.facts.takeMissing()) fetched.get(need);
    return soFar;
  });
  return { ...inquiry, situation: known };
}
