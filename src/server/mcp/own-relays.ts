import type { Log } from "../../base/log.js";
import type { Caller } from "../../guard/request.js";
import { userOf } from "../../model/user.js";
import type { Services } from "./handler.js";
import { Prompts } from "./prompts.js";
import { relaysOf } from "./relay.js";
import { Resources } from "./resources.js";

const RELAYED = /^(resources|prompts|completion)\//;

export function needsOwnRelays({ guard }: Services, method: string): boolean {
  return guard.upstreams.perUser.length > 0 && RELAYED.test(method);
}

/** The services for one request, with the resources and prompts that the caller's own sessions reach. */
export async function withOwnRelays(services: Services, caller: Caller, log: Log): Promise<Services> {
  await services.guard.openSessions(caller);
  const relays = relaysOf(services.guard, log, userOf(caller));
  return { ...services, relays, resources: new Resources(relays), prompts: new Prompts(relays) };
}
