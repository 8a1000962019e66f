import { sleep, systemClock } from "../base/clock.js";
import type { ToolDefinition } from "../base/mcp.js";
import type { Settings } from "../config/settings.js";
import type { Connection } from "../upstream/connection.js";
import { isStarting, toolsOf } from "../upstream/provider.js";
import { withConnections } from "./live.js";

export type LiveTools = { tools: readonly ToolDefinition[] } | { reason: string };

const POLL_MS = 100;

/** Starts the named upstreams, reads their tools and stops them. No tool is called. */
export function liveTools(
  settings: Settings,
  names: readonly string[],
  user?: string,
): Promise<Map<string, LiveTools>> {
  const startMs = systemClock.now();
  async function list(connection: Connection): Promise<[string, LiveTools]> {
    const untilMs = startMs + (settings.upstreams.get(connection.name)?.timeoutMs ?? 0);
    // The proxy goes on without a slow server, but here it is all there is to wait for: npx may be installing it.
    while (isStarting(connection.health()) && systemClock.now() < untilMs) await sleep(systemClock, POLL_MS);
    const health = connection.health();
    return [connection.name, health.up ? { tools: toolsOf(connection) } : { reason: health.reason }];
  }
  return withConnections(
    settings,
    async (connections) => new Map(await Promise.all([...connections.values()].map(list))),
    ({ name }) => names.includes(name),
    user,
  );
}
