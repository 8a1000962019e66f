import { listedAgents } from "../config/agents.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import type { CatalogTool } from "../policy/catalog.js";
import { listCalls } from "../store/records.js";
import { namesInCalls } from "./figures.js";

/** How much of what a tool can write is read back. A tool that does several things may have checks for only some. */
export type Coverage = "reads" | "all" | "some" | "none";

export function coverageOf({ entries }: CatalogTool): Coverage {
  const writes = entries.filter(({ effect }) => effect !== "read");
  if (entries.length > 0 && writes.length === 0) return "reads";
  const checked = writes.filter(({ checks }) => checks.length > 0).length;
  return checked === 0 ? "none" : checked === writes.length ? "all" : "some";
}

export function toolsOf(guard: Guard, agent: Identity): CatalogTool[] {
  const access = guard.access({ agent });
  return [...guard.catalog.byId.values()].filter(({ id }) => access.allowsTool(id));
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
