import { listedAgents } from "../config/agents.js";
import { matches } from "../config/pattern.js";
import type { Rule } from "../config/rulebook.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import type { ToolPolicy } from "../policy/access.js";
import type { CatalogTool } from "../policy/catalog.js";
import { possibleEntries } from "../policy/entry.js";
import { listCalls } from "../store/records.js";
import { hasTools } from "../upstream/provider.js";
import { namesInCalls } from "./figures.js";

/** How much of what a tool can write is read back. A tool that does several things may have checks for only some. */
export type Coverage = "denied" | "reads" | "all" | "some" | "none";

export type AgentTool = { tool: CatalogTool; terms: ToolPolicy; coverage: Coverage };

export function toolsOf(guard: Guard, agent: Identity): AgentTool[] {
  const access = guard.access({ agent });
  const deniesAll = ({ then, when, shadow }: Rule): boolean =>
    then === "deny" && !when && !shadow && guard.settings.mode === "enforce";
  return [...guard.catalog.byId.values()]
    .filter(({ id }) => access.allowsTool(id))
    .map((tool) => {
      const terms = access.terms(tool.id);
      return { tool, terms, coverage: terms.rules.some(({ rule }) => deniesAll(rule)) ? "denied" : coverageOf(tool) };
    });
}

function coverageOf(tool: CatalogTool): Coverage {
  const writes = possibleEntries(tool).filter(({ effect }) => effect !== "read");
  if (writes.length === 0) return "reads";
  const checked = writes.filter(({ checks }) => checks.length > 0).length;
  return checked === 0 ? "none" : checked === writes.length ? "all" : "some";
}

/** The upstreams whose tools the agent may be allowed, and which have not listed them: down, or listed only to each user. */
export function unlistedUpstreams(guard: Guard, agent: Identity): string[] {
  const allowed = guard.access({ agent }).policies.flatMap(({ allow }) => allow.map(({ text }) => text.split(".")[0]));
  const shared = [...guard.upstreams.values()];
  return [...guard.settings.upstreams.keys()].filter((name) => {
    if (!allowed.some((pattern = "") => matches(pattern, name))) return false;
    const upstream = shared.find((each) => each.name === name);
    if (!upstream) return true;
    return hasTools(upstream.connection) && upstream.connection.tools().length === 0 && !upstream.health().up;
  });
}

/** One that readback.yaml does not list, such as the holder of a JWT, has the roles of its latest call. */
export async function agentNamed(guard: Guard, id: string): Promise<Identity | undefined> {
  const listed = guard.settings.identities.get(id);
  if (listed?.roles.includes("agent")) return { id, roles: listed.roles };
  return (await listCalls(guard, { agent: id, limit: 1 })).items[0]?.agent;
}

export async function agentIds({ settings, store }: Guard): Promise<string[]> {
  const listed = listedAgents(settings);
  return [...new Set([...listed.map(({ id }) => id), ...(await namesInCalls(store.db, "agent"))])];
}
