import { LRUCache } from "lru-cache";
import { isObject, sha256 } from "../../base/json.js";
import { ProblemsError } from "../../base/problem.js";
import { newId } from "../../base/random.js";
import { Refusal } from "../../base/refusal.js";
import { isUsableName, NAME_RULE } from "../../base/visible.js";
import { listedAgents, LOCAL_AGENT } from "../../config/agents.js";
import type { RunTerms } from "../../config/rulebook.js";
import { parseRunTerms } from "../../config/run-terms.js";
import type { Identity } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import { allHiddenFields } from "../../redaction/lookups.js";
import { redactTerms } from "../../redaction/record.js";
import { findOpenRun, insertRun } from "../../store/runs.js";
import type { GuardDeps } from "../deps.js";
import type { Caller } from "../request.js";

const compiled = new WeakMap<object, LRUCache<string, RunTerms>>();

export async function openRun(deps: GuardDeps, body: unknown, by: Identity): Promise<{ id: string; token: string }> {
  const { store, random, settings } = deps;
  const terms = compile(deps, body);
  if (!isUsableName(terms.agent)) throw new Refusal("invalid", `agent: a name has ${NAME_RULE}.`);
  const agent = agentNamed(deps, { id: terms.agent, roles: ["agent"] });
  if (!agent || !isObject(body))
    throw new Refusal("invalid", `agent: there is no identity "${terms.agent}" with the role "agent".`);
  if (terms.user && !isUsableName(terms.user.id)) throw new Refusal("invalid", `user: a name has ${NAME_RULE}.`);
  const user = userNamed(deps, terms);
  const hidden = allHiddenFields(deps.registry.access({ agent }), deps.registry.rulebook);
  const token = `rbr_${random.hex()}${random.hex()}`;
  return store.write(async (tx) => {
    const id = newId("run", tx.now, random);
    const dueAt = tx.now + (terms.expireMs ?? settings.runs.expireMs);
    await insertRun(tx, {
      id,
      agent,
      user,
      openedBy: by.id,
      tokenHash: sha256(token),
      terms: body,
      state: "open",
      createdAt: tx.now,
      dueAt,
    });
    tx.audit("run.opened", { id, by: by.id, user: (user ?? agent).id, terms: redactTerms(body, hidden) });
    return { id, token };
  });
}

export async function callerForToken(deps: GuardDeps, token: string): Promise<Caller | undefined> {
  const run = await findOpenRun(deps.store, "token_hash", sha256(token));
  return run && (run.dueAt ?? 0) > deps.store.now() ? callerOf(deps, run) : undefined;
}

/** A run's agent as today's files know it. Undefined if they no longer do, or no longer have what its terms name. */
export function callerOf(deps: GuardDeps, run: Run): Caller | undefined {
  const agent = agentNamed(deps, run.agent);
  if (!agent || run.openedBy === null) return agent && { agent };
  try {
    const terms = termsOf(deps, run);
    return { agent, user: userNamed(deps, terms), run: { id: run.id, terms } };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export function termsOf(deps: GuardDeps, run: Run): RunTerms {
  const { rulebook } = deps.registry;
  const cache = compiled.get(rulebook) ?? new LRUCache<string, RunTerms>({ max: 1000 });
  compiled.set(rulebook, cache);
  const terms = cache.get(run.id) ?? compile(deps, { agent: run.agent.id, ...run.terms });
  cache.set(run.id, terms);
  return terms;
}

function compile({ registry }: GuardDeps, body: unknown): RunTerms {
  try {
    return parseRunTerms(body, registry.rulebook.names);
  } catch (error) {
    throw error instanceof ProblemsError ? new Refusal("invalid", error.message, error.problems) : error;
  }
}

/** A role can restrict as well as grant, so the terms cannot leave out one that the files give. */
function userNamed({ settings }: GuardDeps, { user }: RunTerms): Identity | undefined {
  return (
    user && { id: user.id, roles: [...new Set([...(settings.identities.get(user.id)?.roles ?? []), ...user.roles])] }
  );
}

/** An agent that is not in the files can only be one with a JWT, or `local`; it keeps the roles that it came with. */
function agentNamed({ settings }: GuardDeps, claimed: Identity): Identity | undefined {
  const known = settings.identities.get(claimed.id);
  if (known) return known.roles.includes("agent") ? { id: known.id, roles: known.roles } : undefined;
  const anyAgent = listedAgents(settings).length > 0;
  return settings.jwt || (claimed.id === LOCAL_AGENT.id && !anyAgent) ? claimed : undefined;
}
