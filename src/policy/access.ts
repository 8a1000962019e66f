import { LRUCache } from "lru-cache";
import type { ToolDefinition } from "../base/mcp.js";
import { matches } from "../config/pattern.js";
import type { Limit, Pattern, Policy, Rule, Rulebook } from "../config/rulebook.js";
import type { Identity } from "../model/receipt.js";
import { advertise } from "./advertise.js";
import { type Catalog, type CatalogTool, CHECK_NAMES } from "./catalog.js";
import { readsHistory } from "./reads-history.js";
import { coversUri } from "./uri.js";

const MAX_POLICY_SETS = 256;

/** All that an agent's policies say about one tool. */
export interface ToolPolicy {
  allowed: boolean;
  rules: readonly { policy: Policy; rule: Rule }[];
  limits: readonly { policy: Policy; limit: Limit }[];
  redactions: string[];
}

/** What one agent can see and use. Tools are named `upstream.tool`, except in `tool`. */
export interface Access {
  policies: readonly Policy[];
  tool(exposedName: string): CatalogTool | undefined;
  allowsTool(id: string): boolean;
  /** As advertised, without the proxy's own tool. */
  list(): ToolDefinition[];
  allowsResource(upstream: string, uri: string): boolean;
  allowsPrompt(upstream: string, name: string): boolean;
  allowsCheck: boolean;
  readsHistory: boolean;
  redactions(id: string): string[];
  /** The fields that are redacted from anything at all. */
  everyRedaction: readonly string[];
  terms(id: string): ToolPolicy;
}

const built = new WeakMap<Catalog, LRUCache<string, Access>>();

/** Agents that have the same policies share one. A run's `allow` only takes things away. */
export function accessFor(rulebook: Rulebook, catalog: Catalog, agent: Identity, allow?: readonly Pattern[]): Access {
  const applies = rulebook.policies.map((policy) => appliesTo(policy, agent));
  const key = `${rulebook.hash} ${applies.map(Number).join("")}`;
  let cache = built.get(catalog);
  if (!cache) built.set(catalog, (cache = new LRUCache({ max: MAX_POLICY_SETS })));
  let access = cache.get(key);
  if (!access) {
    const policies = rulebook.policies.filter((_, index) => applies[index]);
    cache.set(key, (access = buildAccess(policies, rulebook, catalog)));
  }
  return allow ? narrowAccess(access, allow) : access;
}

export function appliesTo(policy: Policy, { id, roles }: Identity): boolean {
  const audience = policy.for;
  return !audience || covers(audience, id) || roles.some((role) => covers(audience, role));
}

function covers(patterns: readonly Pattern[], name: string): boolean {
  return patterns.some(({ text }) => matches(text, name));
}

function coversResource(patterns: readonly Pattern[], upstream: string, uri: string): boolean {
  return coversUri((spelling) => covers(patterns, `${upstream}.${spelling}`), uri);
}

function buildAccess(policies: readonly Policy[], rulebook: Rulebook, catalog: Catalog): Access {
  const index = new Map<string, ToolPolicy>();
  const terms = (id: string): ToolPolicy => {
    const found = index.get(id) ?? toolPolicyFor(policies, id);
    // Redactions are also asked for by URI, and an agent can make those up without end.
    if (catalog.byId.has(id)) index.set(id, found);
    return found;
  };
  const everyRedaction = [...new Set(policies.flatMap(({ redact }) => redact.flatMap(({ fields }) => fields)))];
  let listed: ToolDefinition[] | undefined;
  return {
    policies,
    terms,
    everyRedaction,
    allowsTool: (id) => terms(id).allowed,
    redactions: (id) => terms(id).redactions,
    tool(exposedName) {
      const tool = catalog.tools.get(exposedName);
      return tool && terms(tool.id).allowed ? tool : undefined;
    },
    list() {
      listed ??= [...catalog.tools.values()]
        .filter(({ id }) => terms(id).allowed)
        // A write's result also loses what is redacted from the tools that read it back.
        .map((tool) => advertise(tool, isReadBack(tool) ? everyRedaction : terms(tool.id).redactions));
      return [...listed];
    },
    allowsResource: (upstream, uri) => policies.some(({ resources }) => coversResource(resources, upstream, uri)),
    allowsPrompt: (upstream, name) => policies.some(({ prompts }) => covers(prompts, `${upstream}.${name}`)),
    allowsCheck: policies.some(({ allow }) => allow.some(({ text }) => CHECK_NAMES.includes(text))),
    readsHistory: readsHistory(policies, rulebook.adapters.values()),
  };
}

function isReadBack({ entries }: CatalogTool): boolean {
  return entries.some(({ checks }) => checks.length > 0);
}

function toolPolicyFor(policies: readonly Policy[], id: string): ToolPolicy {
  const about = ({ tools }: { tools: readonly Pattern[] }): boolean => covers(tools, id);
  return {
    allowed: policies.some(({ allow }) => covers(allow, id)),
    rules: policies.flatMap((policy) => policy.rules.filter(about).map((rule) => ({ policy, rule }))),
    limits: policies.flatMap((policy) => policy.limits.filter(about).map((limit) => ({ policy, limit }))),
    redactions: [...new Set(policies.flatMap(({ redact }) => redact.filter(about).flatMap(({ fields }) => fields)))],
  };
}

function narrowAccess(access: Access, allow: readonly Pattern[]): Access {
  const tool = (exposedName: string): CatalogTool | undefined => {
    const found = access.tool(exposedName);
    return found && covers(allow, found.id) ? found : undefined;
  };
  return {
    ...access,
    tool,
    allowsTool: (id) => access.allowsTool(id) && covers(allow, id),
    list: () => access.list().filter(({ name }) => tool(name)),
    allowsResource: (upstream, uri) => access.allowsResource(upstream, uri) && coversResource(allow, upstream, uri),
    allowsPrompt: (upstream, name) => access.allowsPrompt(upstream, name) && covers(allow, `${upstream}.${name}`),
    allowsCheck: access.allowsCheck && CHECK_NAMES.some((name) => covers(allow, name)),
  };
}
