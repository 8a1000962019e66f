import type { Identity } from "../model/receipt.js";
import type { Settings } from "./settings.js";

/** Who a caller with no credential is, where readback.yaml names no agent. */
export const LOCAL_AGENT: Identity = { id: "local", roles: ["agent"] };

/** The identities of readback.yaml that may call tools, without their keys. */
export function listedAgents({ identities }: Settings): Identity[] {
  return [...identities.values()]
    .filter(({ roles }) => roles.includes("agent"))
    .map(({ id, roles }) => ({ id, roles }));
}

/** Who `readback stdio` and `readback connect` act as by default. */
export function desktopAgent(settings: Settings): Identity {
  const [only, other] = listedAgents(settings);
  return only && !other ? only : LOCAL_AGENT;
}

export function agentsOf(settings: Settings): Identity[] {
  const listed = listedAgents(settings);
  return listed.length > 0 ? listed : [LOCAL_AGENT];
}
