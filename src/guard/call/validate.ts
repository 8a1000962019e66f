import type { JsonObject } from "../../base/json.js";
import { newId } from "../../base/random.js";
import { Facts } from "../../expr/facts.js";
import type { CallDetails, EarlyResult, NewCall } from "../../model/call.js";
import type { Actor } from "../../model/user.js";
import type { Access } from "../../policy/access.js";
import { admitArguments } from "../../policy/arguments.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { entryFor } from "../../policy/entry.js";
import { refusedArguments, secretsIn } from "../../policy/secret-args.js";
import type { GuardDeps } from "../deps.js";
import { denial } from "../lifecycle/early-results.js";
import { type CallRequest, UnknownTool } from "../request.js";
import type { CallContext } from "./context.js";
import type { StepResult } from "./step.js";

export function newCall(
  { store, random, registry }: GuardDeps,
  { agent, user }: Actor,
  tool: string,
  exposedAs: string,
): NewCall {
  const now = store.now();
  return {
    id: newId("call", now, random),
    run: "",
    agent: { id: agent.id, roles: agent.roles },
    user,
    tool,
    exposedAs,
    args: {},
    effect: "read",
    idempotent: false,
    entry: null,
    rulebook: registry.rulebook.hash,
    isolationKey: "",
    state: "new",
    outcome: "failed",
    claims: { tried: false, changed: null, safe: null, persists: null },
    rules: [],
    findings: [],
    attempts: [],
    facts: {},
    evidence: [],
    rechecks: [],
    locks: [],
    repeatWindowMs: 0,
    redact: [],
    createdAt: now,
    owner: null,
    dueAt: null,
  };
}

export interface Validated {
  access: Access;
  tool: CatalogTool;
  details: CallDetails & { args: JsonObject };
  stop: EarlyResult | undefined;
}

/** Finds the tool among those that the caller may use, or throws, and validates the arguments. */
export function validate(
  { registry, settings, upstreams }: GuardDeps,
  { caller, name, args: given }: CallRequest,
  sentAsItCame = false,
): Validated {
  const access = registry.access(caller);
  const tool = access.tool(name);
  if (!tool) throw new UnknownTool(name);

  const admitted = admitArguments(tool, given);
  const args = "args" in admitted ? admitted.args : given;
  const fixed = args === given ? [] : Object.keys(args).filter((each) => !Object.hasOwn(given, each));
  const secrets = secretsIn(args, tool);
  const details = {
    args,
    effect: (tool.entries[0] ?? tool.adapter.undescribed).effect,
    isolationKey: caller.run?.terms.isolated ? caller.run.id : "",
    redact: access.redactions(tool.id),
    shadow: settings.mode === "shadow" || undefined,
    ownCredential: upstreams.isPerUser(tool.upstream) || undefined,
    fixed: fixed.length > 0 ? fixed : undefined,
    secrets: secrets.length > 0 ? secrets : undefined,
  };
  if ("args" in admitted) return { access, tool, details, stop: undefined };
  const why = `The arguments do not fit the tool's schema:\n${admitted.problems.map((problem) => `- ${problem}`).join("\n")}`;
  const kept = sentAsItCame ? args : refusedArguments(args, tool, details.redact);
  return {
    access,
    tool,
    details: { ...details, args: kept },
    stop: { outcome: "denied", class: "invalid_arguments", why },
  };
}

/** Picks the adapter's entry for these arguments, which says what kind of call this is. */
export async function selectEntry(context: CallContext): Promise<StepResult> {
  const known = new Facts();
  const chosen = await context.facts.evaluate((scope) => entryFor(context.tool, scope), { facts: known });
  const facts = known.size > 0 ? known.table() : {};
  if ("error" in chosen) {
    const stop = denial("adapter.when", "The adapter cannot tell what this call would do.", chosen.error);
    return { details: { facts }, stop };
  }
  const { index, entry } = chosen.value;
  const { effect, idempotent, repeatWindowMs } = entry;
  return { details: { facts, entry: index, effect, idempotent, repeatWindowMs } };
}
