import type { JsonObject } from "../base/json.js";
import type { Identity } from "./receipt.js";

/** A caller, a call or a run. `user` is set only where an orchestrator named one for the run. */
export type Actor = { readonly agent: Identity; readonly user?: Identity | undefined };

/** On whose behalf it acts: the user that its run names, or else the agent itself. */
export function userOf({ agent, user }: Actor): Identity {
  return user ?? agent;
}

/** Keeps apart what one agent does for different users. */
export function actorKey({ agent, user }: Actor): string | string[] {
  return user === undefined || user.id === agent.id ? agent.id : [agent.id, user.id];
}

/** `agent` and `user` as expressions see them. */
export function actorVars(actor: Actor): JsonObject {
  const visible = ({ id, roles }: Identity): JsonObject => ({ id, roles: [...roles] });
  return { agent: visible(actor.agent), user: visible(userOf(actor)) };
}
