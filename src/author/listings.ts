import type { Problem } from "../base/problem.js";
import type { Rulebook } from "../config/rulebook.js";
import { servesTools, type Settings } from "../config/settings.js";
import type { Listing } from "../policy/catalog.js";
import { SQL_TOOLS } from "../sql/tools.js";
import type { Connection } from "../upstream/connection.js";
import { hasTools } from "../upstream/provider.js";
import { isPerUser } from "../upstream/users/grant.js";
import { connectAdvice } from "./live.js";

export interface Listings {
  /** Of the upstreams whose tools are known. One that only serves lookups has none. */
  listings: (Listing & { from: "live" | "lock" | "built in" | "none" })[];
  problems: Problem[];
}

/** Each upstream's tools: from its connection if that is up, else from readback.lock. */
export function listingsOf(
  { upstreams }: Settings,
  { pins }: Rulebook,
  connections: ReadonlyMap<string, Connection> = new Map(),
): Listings {
  const listings: Listings["listings"] = [];
  const problems: Problem[] = [];
  for (const upstream of upstreams.values()) {
    const { name } = upstream;
    const [connection, pinned] = [connections.get(name), pins.get(name)];
    const health = connection?.health();
    if (!servesTools(upstream)) listings.push({ name, prefix: "", tools: [], from: "none" });
    else if (upstream.kind === "sql")
      listings.push({ name, prefix: upstream.prefix, tools: SQL_TOOLS, from: "built in" });
    else if (connection && hasTools(connection) && health?.up) {
      listings.push({ name, prefix: upstream.prefix, tools: connection.tools(), from: "live" });
      for (const what of connection.unserved?.() ?? [])
        problems.push({ severity: "warning", message: `${name} does not serve ${what}` });
    } else if (pinned) listings.push({ name, prefix: upstream.prefix, tools: pinned, from: "lock" });
    else if (!health) {
      const message = `the tools of ${name} are not known, because it is not in readback.lock`;
      problems.push({ severity: "error", message, hint: "run `readback pin`, or leave out --offline" });
    }
    if (health?.up === false && isPerUser(upstream)) {
      // There is no shared account to list its tools with, so the lock is their usual source.
      const message = `the tools of ${name} are not known, so the files were not checked against them: ${health.reason}`;
      if (!pinned) problems.push({ severity: "warning", message, hint: `${connectAdvice(name)}; then pin them` });
    } else if (health?.up === false) {
      const message = `the upstream ${name} did not start: ${health.reason}`;
      if (pinned) problems.push({ severity: "warning", message, hint: "its tools were taken from readback.lock" });
      else problems.push({ severity: "error", message, hint: "fix it in readback.yaml" });
    }
  }
  return { listings, problems };
}
