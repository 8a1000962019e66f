import { sleep } from "../../base/clock.js";
import { isObject } from "../../base/json.js";
import type { EarlyResult } from "../../model/call.js";
import { userOf } from "../../model/user.js";
import type { NoGrant } from "../../upstream/users/grant.js";
import type { GuardDeps } from "../deps.js";
import type { CallRequest } from "../request.js";
import type { CallContext } from "./context.js";
import type { Deadline } from "./deadline.js";
import type { Draft, StepResult } from "./step.js";

const POLL_MS = 250;
/** Of the time that is left. The call itself needs the rest. */
const WAIT_SHARE = 0.7;

/** How a call ends whose user has no credential for its upstream. */
export function notConnected({ upstreams }: GuardDeps, upstream: string, user: string, problem: NoGrant): EarlyResult {
  const why = upstreams.invite(upstream, user, problem);
  return { outcome: "failed", class: problem.problem === "unavailable" ? "unavailable" : "unauthorized", why };
}

/** A write is stopped only after its claim, so that a repeat still gets the first call's answer. */
export async function requireConnection({ deps, tool }: CallContext, { call }: Draft): Promise<StepResult> {
  if (!deps.upstreams.isPerUser(tool.upstream)) return {};
  const user = userOf(call).id;
  const problem = deps.upstreams.problemOf(tool.upstream, user);
  return problem ? { stop: notConnected(deps, tool.upstream, user, problem) } : {};
}

export async function requireConnectionToRead(context: CallContext, draft: Draft): Promise<StepResult> {
  return draft.call.effect === "read" ? requireConnection(context, draft) : {};
}

/** Offers the link by URL elicitation, where the client has that, and waits a while for the user to connect. */
export async function offerLink(
  deps: GuardDeps,
  { caller, peer, signal }: CallRequest,
  name: string,
  deadline: Deadline,
): Promise<void> {
  const { upstreams, clock, settings, stopping } = deps;
  const user = userOf(caller).id;
  const problem = upstreams.problemOf(name, user);
  const grants = upstreams.grantsOf(name);
  const url = upstreams.invitations.linkFor(grants.upstream, user);
  const elicitation = peer?.capabilities.elicitation;
  if (!problem || problem.problem === "unavailable" || !url || !peer || !isObject(elicitation) || !elicitation.url)
    return;

  const storedId = (): Promise<string | undefined> => grants.find(user).then((grant) => grant?.id, noAnswer);
  const before = await storedId();
  const message = `Connect your own account for ${name} to continue.`;
  const answer = await deadline
    .pausingFor(peer)
    .ask("elicitation/create", { mode: "url", url, message })
    .catch(noAnswer);
  if (answer?.action !== "accept") return;
  const untilMs = clock.now() + Math.min(settings.approvals.waitMs, (deadline.untilMs - clock.now()) * WAIT_SHARE);
  while ((await storedId()) === before && clock.now() < untilMs && !signal?.aborted && !stopping.aborted)
    await sleep(clock, POLL_MS, signal);
  await upstreams.ready(name, user);
}

const noAnswer = (): undefined => undefined;
