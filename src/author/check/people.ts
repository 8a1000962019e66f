import { didYouMean } from "../../base/nearest.js";
import type { Problem } from "../../base/problem.js";
import { agentsOf, listedAgents } from "../../config/agents.js";
import { matches } from "../../config/pattern.js";
import type { Limit, Policy, Rule, Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { counts } from "../../guard/approvals/quorum.js";
import type { Effect, Identity } from "../../model/receipt.js";
import { accessFor, appliesTo } from "../../policy/access.js";
import type { Catalog, CatalogTool } from "../../policy/catalog.js";
import { possibleEntries } from "../../policy/entry.js";

/** What one identity can do. */
export interface Abilities {
  id: string;
  roles: readonly string[];
  /** Each tool that it may call, under the most dangerous effect that the tool can have. */
  tools: Record<Effect, string[]>;
  rules: string[];
  /** The rules and limits whose holds it may decide; `irreversible` is one. */
  decides: string[];
}

const GRAVEST_FIRST: Effect[] = ["irreversible", "write", "read"];

function gravestEffect(tool: CatalogTool): Effect {
  return GRAVEST_FIRST.find((effect) => possibleEntries(tool).some((entry) => entry.effect === effect)) ?? "read";
}

function holdsOf({ rules, limits }: Policy): (Rule | Limit)[] {
  return [...rules, ...limits].filter(({ then }) => then === "hold");
}

function mayDecide(person: Identity, approvers: readonly string[] | undefined): boolean {
  return person.roles.includes("approver") && counts({ approvers }, person);
}

export function abilitiesOf(settings: Settings, rulebook: Rulebook, catalog: Catalog): Abilities[] {
  const agents = agentsOf(settings);
  const holds = [{ id: "irreversible", approvers: undefined }, ...rulebook.policies.flatMap(holdsOf)];
  return [...new Set([...agents, ...settings.identities.values()])].map((identity) => {
    const access = agents.includes(identity) ? accessFor(rulebook, catalog, identity) : undefined;
    const allowed = [...catalog.byId.values()].filter(({ id }) => access?.allowsTool(id));
    const having = (effect: Effect): string[] =>
      allowed.filter((tool) => gravestEffect(tool) === effect).map(({ id }) => id);
    return {
      id: identity.id,
      roles: identity.roles,
      tools: { read: having("read"), write: having("write"), irreversible: having("irreversible") },
      rules: (access?.policies ?? []).flatMap(({ rules, limits }) => [...rules, ...limits].map(({ id }) => id)),
      decides: holds.filter(({ approvers }) => mayDecide(identity, approvers)).map(({ id }) => id),
    };
  });
}

/** Policies for nobody and holds that nobody can decide. With tokens from outside, any identity may exist. */
export function checkPeople(settings: Settings, rulebook: Rulebook, abilities: readonly Abilities[]): Problem[] {
  const served = settings.jwt !== undefined || listedAgents(settings).length > 0;
  const problems = served ? rulebook.policies.flatMap(confirmsForAnyone) : [];
  if (settings.jwt) return problems;
  const agents = agentsOf(settings);
  problems.push(...rulebook.policies.flatMap((policy) => strangers(policy, agents)));
  if (settings.oidc) return problems;

  const people = [...settings.identities.values()];
  for (const policy of rulebook.policies) {
    const callers = agents.filter((agent) => appliesTo(policy, agent));
    problems.push(...holdsOf(policy).flatMap((hold) => undecidable(hold, people, callers) ?? []));
  }
  const [held] = abilities.flatMap(({ tools }) => tools.irreversible);
  if (held !== undefined && !people.some((person) => mayDecide(person, undefined))) {
    const message = `nobody can decide the hold on an irreversible call, such as ${held}`;
    problems.push({ severity: "warning", message, hint: 'give an identity in readback.yaml the role "approver"' });
  }
  return problems;
}

function confirmsForAnyone(policy: Policy): Problem[] {
  return (policy.for ? [] : policy.rules)
    .filter(({ then }) => then === "confirm")
    .map(({ id, at }) => ({
      severity: "warning",
      message: `"${id}" lets any agent's client confirm its own calls, and a bot can answer yes by itself`,
      hint: 'give this policy a "for" that names only people',
      at,
    }));
}

function strangers(policy: Policy, agents: readonly Identity[]): Problem[] {
  const labels = [...new Set(agents.flatMap(({ id, roles }) => [id, ...roles]))];
  return (policy.for ?? [])
    .filter(({ text }) => !labels.some((label) => matches(text, label)))
    .map(({ text, at }) => ({
      severity: "warning",
      message: `no agent has the name or role "${text}"`,
      hint: didYouMean(text, labels) ?? `the agents have ${labels.join(", ")}`,
      at,
    }));
}

function undecidable(
  { id, approvers, quorum, at }: Rule | Limit,
  people: Identity[],
  callers: Identity[],
): Problem | undefined {
  const deciders = people.filter((person) => mayDecide(person, approvers));
  // Nobody approves their own call.
  const count = deciders.length - Number(callers.some((caller) => deciders.includes(caller)));
  if (count >= quorum) return undefined;
  const labels = people.flatMap((person) => [person.id, ...person.roles]);
  const near = approvers?.flatMap((name) => (labels.includes(name) ? [] : (didYouMean(name, labels) ?? [])))[0];
  const roles = `the role "approver"${approvers ? ` and one of ${approvers.join(", ")}` : ""}`;
  return {
    severity: "error",
    message:
      count === 0
        ? `nobody can decide the holds of "${id}"`
        : `"${id}" needs ${quorum} approvers, but only ${count} can decide it`,
    hint: near ?? `give ${count === 0 ? "an" : "another"} identity ${roles}`,
    at,
  };
}
