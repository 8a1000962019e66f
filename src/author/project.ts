import { existsSync } from "node:fs";
import { lockPath } from "../config/lock.js";
import { sqlToolUpstreams } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";
import { loadSettingsOffline } from "./placeholders.js";

/** Where the adapters and policies are, and who the agents are. */
export interface Project {
  adapters: Record<string, string | undefined>;
  policyPaths: string[];
  lock?: string;
  sqlTools?: string[];
  identities: Identity[];
  maxSteps?: number;
}

export function readProject(config: string): Project {
  const { file, upstreams, policyPaths, identities, bounds } = loadSettingsOffline(config);
  return {
    adapters: Object.fromEntries([...upstreams].map(([name, { adapterPath }]) => [name, adapterPath])),
    policyPaths,
    sqlTools: sqlToolUpstreams({ upstreams }),
    ...(existsSync(lockPath(file)) && { lock: lockPath(file) }),
    identities: [...identities.values()],
    maxSteps: bounds.steps,
  };
}
