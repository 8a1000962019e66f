import { LRUCache } from "lru-cache";
import type { ToolDefinition } from "../base/mcp.js";
import type { Identity } from "../base/receipt.js";
import { matches } from "../config/pattern.js";
import type { Limit, Pattern, Policy, Rule, Rulebook } from "../config/rulebook.js";
import { advertise } from "./advertise.js";
import { type Catalog, type CatalogTool, CHECK_TOOL } from "./catalog.js";
import { readsHistory } from "./reads-history.js";

const CHECK_NAMES = [CHECK_TOOL, "readback.check"];
const MAX_POLICY_SETS = 256;

/** All that an agent's policies say about one tool. */
export interface Terms {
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
  terms(id: string): Terms;
}

const built = new WeakMap<Catalog, LRUCache<string, Access>>();

/** Agents that have the same policies share one. A run's `allow` only takes tools away. */
export function accessFor(rulebook: Rulebook, catalog: Catalog, agent: Identity, allow?: readonly Pattern[]): Access {
  const applies = rulebook.policies.map((policy) => appliesTo(policy, agent));
  const key = `${rulebook.hash} ${applies.map(Number).join("")}`;
  let cache = built.get(catalog);
  if (!cache) built.set(catalog, (cache = new LRUCache({ max: MAX_POLICY_SETS })));
  let access = cache.get(key);
  if (!access) {
    const policies = rulebook.policies.filter((_, index) => applies[index]);
    cache.set(key, (access = accessUnder(policies, rulebook, catalog)));
  }
  return allow ? narrowed(access, allow) : access;
}

export function appliesTo(policy: Policy, { id, roles }: Identity): boolean {
  const audience = policy.for;
  return !audience || covers(audience, id) || roles.some((role) => covers(audience, role));
}

function covers(patterns: readonly Pattern[], name: string): boolean {
  return patterns.some(({ text }) => matches(text, name));
}

function accessUnder(policies: readonly Policy[], rulebook: Rulebook, catalog: Catalog): Access {
  // Bounded by the tools that exist: a name that an agent made up never gets as far as `terms`.
  const index = new Map<string, Terms>();
  const terms = (id: string): Terms => {
    let found = index.get(id);
    if (!found) index.set(id, (found = termsFor(policies, id)));
    return found;
  };
  let listed: ToolDefinition[] | undefined;
  return {
    policies,
    terms,
    allowsTool: (id) => terms(id).allowed,
    redactions: (id) => terms(id).redactions,
    tool(exposedName) {
      const tool = catalog.tools.get(exposedName);
      return tool && terms(tool.id).allowed ? tool : undefined;
    },
    list() {
      listed ??= [...catalog.tools.values()]
        .filter(({ id }) => terms(id).allowed)
        .map((tool) => advertise(tool, terms(tool.id).redactions));
      return [...listed];
    },
    allowsResource: (upstream, uri) =>
      !climbs(uri) && policies.some(({ resources }) => covers(resources, `${upstream}.${uri}`)),
    allowsPrompt: (upstream, name) => policies.some(({ prompts }) => covers(prompts, `${upstream}.${name}`)),
    allowsCheck: policies.some(({ allow }) => allow.some(({ text }) => CHECK_NAMES.includes(text))),
    readsHistory: readsHistory(policies, rulebook.adapters.values()),
  };
}

/** `file:///public/../secret` fits `file:///public/*` as text, and names something outside it. */
function climbs(uri: string): boolean {
  // URL parsers drop tabs and line breaks, and spaces at the end.
  return /(?:^|[/\\:]|%2f|%5c)(?:\.|%2e){2}(?:$|[/\\?#]|%2f|%5c)/i.test(uri.replace(/[\p{Cc} ]/gu, ""));
}

function termsFor(policies: readonly Policy[], id: string): Terms {
  const about = ({ tools }: { tools: readonly Pattern[] }): boolean => covers(tools, id);
  return {
    allowed: policies.some(({ allow }) => covers(allow, id)),
    rules: policies.flatMap((policy) => policy.rules.filter(about).map((rule) => ({ policy, rule }))),
    limits: policies.flatMap((policy) => policy.limits.filter(about).map((limit) => ({ policy, limit }))),
    redactions: [...new Set(policies.flatMap(({ redact }) => redact.filter(about).flatMap(({ fields }) => fields)))],
  };
}

function narrowed(access: Access, allow: readonly Pattern[]): Access {
  const tool = (exposedName: string): CatalogTool | undefined => {
    const found = access.tool(exposedName);
    return found && covers(allow, found.id) ? found : undefined;
  };
  return {
    ...access,
    tool,
    allowsTool: (id) => access.allowsTool(id) && covers(allow, id),
    list: () => access.list().filter(({ name }) => tool(name)),
    allowsCheck: access.allowsCheck && CHECK_NAMES.some((name) => covers(allow, name)),
  };
}
