import type { ToolDefinition } from "../../base/mcp.js";
import type { EarlyResult } from "../../model/call.js";
import { userOf } from "../../model/user.js";
import { reaches } from "../../policy/unknown-tools.js";
import type { PerUserUpstream } from "../../upstream/users/grant.js";
import { within } from "../../upstream/within.js";
import type { GuardDeps } from "../deps.js";
import type { Caller, CallRequest } from "../request.js";
import { SENT_BEFORE } from "../response/messages.js";
import { notConnected, offerLink } from "./connection.js";
import type { Deadline } from "./deadline.js";

// An MCP server with `user_auth` lists its tools to each user, so they are known only once that user's session is open.

/** A list goes on without a slower server, and the client is told when it joins. */
const LIST_WAIT_MS = 8000;

type Server = Extract<PerUserUpstream, { kind: "remote" }>;

/** The answer to a call for which the catalog has no tool. */
export type ToollessAnswer = { tool: string; result: EarlyResult };

/** Opens the user's sessions with the servers of which a policy allows them anything. */
export async function openOwnSessions(deps: GuardDeps, caller: Caller, waitMs = LIST_WAIT_MS): Promise<void> {
  const opening = allowedServers(deps, caller).map(({ name }) => deps.upstreams.ready(name, userOf(caller).id));
  await within(deps.clock, waitMs, Promise.all(opening));
}

/** One tool for each server that the user has yet to connect and whose tools are not known. */
export function connectTools(deps: GuardDeps, caller: Caller): ToolDefinition[] {
  const user = userOf(caller).id;
  return unlistedServers(deps, caller)
    .filter(({ name }) => (deps.upstreams.problemOf(name, user)?.problem ?? "unavailable") !== "unavailable")
    .map(({ name }) => ({
      name: connectToolName(name),
      description: `Tells the user how to connect their own account for ${name}. Its tools appear once they have.`,
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true },
    }));
}

/** Gets the called tool's upstream ready for this user. If its tools cannot be listed, this gives the call's answer. */
export async function prepareOwnTool(
  deps: GuardDeps,
  request: CallRequest,
  deadline: Deadline,
): Promise<ToollessAnswer | undefined> {
  const { upstreams, registry } = deps;
  const { caller, name } = request;
  const user = userOf(caller);
  const upstreamOfTool = (): string | undefined => registry.access(caller).tool(name)?.upstream;
  const known = upstreamOfTool();
  const leftMs = deadline.untilMs - deps.clock.now();
  const opening = known === undefined ? openOwnSessions(deps, caller, leftMs) : upstreams.ready(known, user.id);
  await within<unknown>(deps.clock, leftMs, opening, request.signal);

  const meant = upstreamOfTool() === undefined ? serverMeant(deps, request) : undefined;
  const upstream = upstreamOfTool() ?? meant?.upstream;
  if (upstream === undefined || !upstreams.isPerUser(upstream)) return undefined;
  await offerLink(deps, request, upstream, deadline);
  if (!meant || upstreamOfTool() !== undefined) return undefined;

  const problem = upstreams.problemOf(upstream, user.id);
  const health = upstreams.get(upstream, user)?.connection.health();
  const connects = name === connectToolName(upstream);
  let result: EarlyResult | undefined;
  if (problem) result = notConnected(deps, upstream, user.id, problem);
  else if (health?.up === false)
    result = { outcome: "failed", class: "unavailable", why: `The tools of ${upstream} could not be listed.` };
  else if (connects)
    result = { outcome: "ok", class: "ok", why: `The user is connected to ${upstream}. List the tools again.` };
  // Without the tool's definition there is no telling whether this is a repeat.
  return result && { tool: meant.tool, result: connects ? result : { ...result, why: `${result.why} ${SENT_BEFORE}` } };
}

/** The server that would have a tool of this name. One whose adapter describes such a tool goes first. */
function serverMeant(deps: GuardDeps, { caller, name }: CallRequest): { upstream: string; tool: string } | undefined {
  const connecting = allowedServers(deps, caller).find((server) => connectToolName(server.name) === name);
  if (connecting) return { upstream: connecting.name, tool: "readback.connect" };
  const access = deps.registry.access(caller);
  const candidates = unlistedServers(deps, caller).flatMap(({ name: upstream, prefix }) => {
    const described = [...(deps.registry.rulebook.adapters.get(upstream)?.tools ?? [])].find(
      ([own, entries]) => (entries.find(({ expose }) => expose?.name)?.expose?.name ?? prefix + own) === name,
    );
    const own = described?.[0] ?? (/^[\w-]{1,64}$/.test(name) && name.startsWith(prefix) && name.slice(prefix.length));
    return own && access.allowsTool(`${upstream}.${own}`) ? [{ upstream, tool: `${upstream}.${own}`, described }] : [];
  });
  return candidates.find(({ described }) => described) ?? candidates[0];
}

function allowedServers({ upstreams, registry }: GuardDeps, caller: Caller): Server[] {
  const { policies } = registry.access(caller);
  const granted = policies.flatMap(({ allow, resources, prompts }) => [...allow, ...resources, ...prompts]);
  const lists = [granted, caller.run?.terms.allow ?? granted];
  return upstreams.perUser
    .filter((each) => each.kind === "remote")
    .filter(({ name }) => lists.every((patterns) => patterns.some(({ text }) => reaches(text, name))));
}

function unlistedServers(deps: GuardDeps, caller: Caller): Server[] {
  return allowedServers(deps, caller).filter(
    ({ name }) => !deps.upstreams.toolsOf(name, userOf(caller).id) && !deps.registry.rulebook.pins.get(name)?.length,
  );
}

function connectToolName(upstream: string): string {
  return `connect_${upstream}`.slice(0, 64);
}
