import type { Identity } from "../base/receipt.js";
import type { Settings } from "../config/settings.js";

/** Those who may call tools, as far as readback.yaml names them. */
export function agentsOf({ identities }: Settings): Identity[] {
  const agents = [...identities.values()].filter(({ roles }) => roles.includes("agent"));
  return agents.length > 0 ? agents : [{ id: "local", roles: ["agent"] }];
}
