import { isObject } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import type { Problem } from "../base/problem.js";
import { matches } from "../config/pattern.js";
import type { Adapter, Rulebook, ToolEntry } from "../config/rulebook.js";
import { type Drift, driftOf } from "./drift.js";
import { findUnknownTools, type KnownTools } from "./unknown-tools.js";

/** The proxy's own tool, as agents call it. */
export const CHECK_TOOL = "readback_check";
/** The same, as receipts name it. */
export const CHECK_TOOL_ID = "readback.check";
/** A policy may allow it by either. */
export const CHECK_NAMES = [CHECK_TOOL, CHECK_TOOL_ID];

const CALLABLE_NAME = /^[A-Za-z0-9_-]{1,64}$/;

export interface CatalogTool {
  /** `upstream.tool`, as files and receipts name it. */
  id: string;
  upstream: string;
  name: string;
  exposedAs: string;
  /** The upstream's own. */
  definition: ToolDefinition;
  adapter: Adapter;
  /** Empty if the adapter does not describe it. */
  entries: readonly ToolEntry[];
}

/** Every tool that some agent could be given. One that has drifted or has no usable name is in neither map. */
export interface Catalog {
  tools: ReadonlyMap<string, CatalogTool>;
  byId: ReadonlyMap<string, CatalogTool>;
  problems: Problem[];
  drifted: Drift[];
  /** Upstreams whose tools are all withheld, because a rule that may be about one of them names an unknown tool. */
  withheld: string[];
}

export interface Listing {
  name: string;
  prefix: string;
  tools: readonly ToolDefinition[];
}

export function buildCatalog(rulebook: Rulebook, upstreams: readonly Listing[]): Catalog {
  const drifted: Drift[] = [];
  const byExposedName = new Map<string, [CatalogTool, ...CatalogTool[]]>();
  for (const { name, prefix, tools } of upstreams) {
    const adapter = rulebook.adapters.get(name);
    if (!adapter) continue;
    const pinned = rulebook.pins.get(name);
    const pins = pinned && new Map(pinned.map((pin) => [pin.name, pin]));
    for (const definition of tools) {
      const tool = catalogTool(adapter, definition, prefix);
      const drift = pins && driftOf(tool.id, pins.get(definition.name), definition);
      const sameName = byExposedName.get(tool.exposedAs);
      // A drifted tool claims no name, so a pinned upstream cannot knock out another's tool by copying its name.
      if (drift) drifted.push(drift);
      else if (sameName) sameName.push(tool);
      else byExposedName.set(tool.exposedAs, [tool]);
    }
  }

  const { problems, unguarded } = findUnknownTools(rulebook, knownTools(rulebook, upstreams), CHECK_NAMES);
  const tools = new Map<string, CatalogTool>();
  for (const [tool, other] of byExposedName.values()) {
    const problem = other
      ? describeNameClash(tool, other)
      : (checkExposedName(tool, rulebook) ?? checkNeedsTasks(tool));
    if (problem) problems.push(problem);
    else if (!unguarded.has(tool.upstream)) tools.set(tool.exposedAs, tool);
  }
  const byId = new Map([...tools.values()].map((tool) => [tool.id, tool]));
  return { tools, byId, problems, drifted, withheld: [...unguarded] };
}

/** A tool that an adapter describes or the lock pins is known, even while its upstream does not list it. */
function knownTools({ adapters, pins }: Rulebook, listings: readonly Listing[]): KnownTools {
  const tools = [...adapters].flatMap(([upstream, adapter]) => {
    const listing = listings.find(({ name }) => name === upstream);
    const definitions = [...(listing?.tools ?? []), ...(pins.get(upstream) ?? [])];
    return [
      ...definitions.map((definition) => catalogTool(adapter, definition, listing?.prefix)),
      ...[...adapter.tools.keys()].map((name) => ({ id: `${upstream}.${name}`, upstream, name })),
    ];
  });
  return { tools, unlisted: listings.filter((listing) => listing.tools.length === 0).map(({ name }) => name) };
}

export function catalogTool(adapter: Adapter, definition: ToolDefinition, prefix = ""): CatalogTool {
  const { name } = definition;
  const { upstream } = adapter;
  const entries = adapter.tools.get(name) ?? [];
  const exposedAs = entries.find((entry) => entry.expose?.name)?.expose?.name ?? prefix + name;
  return { id: `${upstream}.${name}`, upstream, name, exposedAs, definition, adapter, entries };
}

function describeNameClash(tool: CatalogTool, other: CatalogTool): Problem {
  if (tool.id === other.id) {
    return { severity: "warning", message: `${tool.upstream} lists "${tool.name}" twice, so that tool is withheld` };
  }
  const prefixing = tool.upstream === other.upstream ? "" : `set \`prefix: ${other.upstream}_\` on that upstream, or `;
  return {
    severity: "error",
    message: `${tool.id} and ${other.id} would both be called "${tool.exposedAs}"`,
    hint: `to tell ${other.id} apart, ${prefixing}rename it with \`expose: { name: … }\` in its adapter`,
  };
}

function checkNeedsTasks({ id, definition: { execution } }: CatalogTool): Problem | undefined {
  if (!isObject(execution) || execution.taskSupport !== "required") return undefined;
  return {
    severity: "warning",
    message: `${id} runs only as an MCP task, which the proxy does not relay, so it is withheld`,
  };
}

function checkExposedName(tool: CatalogTool, rulebook: Rulebook): Problem | undefined {
  if (CALLABLE_NAME.test(tool.exposedAs) && tool.exposedAs !== CHECK_TOOL) return undefined;
  const wanted = rulebook.policies.some(({ allow }) => allow.some(({ text }) => matches(text, tool.id)));
  const why = tool.exposedAs === CHECK_TOOL ? "is the proxy's own tool" : "is not 1 to 64 letters, digits, _ or -";
  return {
    // A tool that no policy allows is no reason to keep the others from being served.
    severity: wanted ? "error" : "warning",
    message: `${tool.id} would be called ${JSON.stringify(tool.exposedAs)}, which ${why}`,
    hint: "change the upstream's `prefix`, or rename the tool with `expose: { name: … }` in its adapter",
  };
}
