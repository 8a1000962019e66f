import { canonical, isObject, type Json, type JsonObject, sha256 } from "../../base/json.js";
import { newId } from "../../base/random.js";
import type { ToolEntry } from "../../config/rulebook.js";
import { Facts } from "../../expr/facts.js";
import type { Call } from "../../model/call.js";
import { IDEMPOTENCY_KEY, type Identity } from "../../model/receipt.js";
import { admitArguments } from "../../policy/arguments.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { entryFor } from "../../policy/entry.js";
import { lockKeys } from "../../verify/locks.js";
import type { GuardDeps } from "../deps.js";
import { Reading } from "../facts/loader.js";
import { type CallRequest, UnknownTool } from "../request.js";
import { denial, type Ending, type Work } from "./context.js";

/** Kept back from the deadline for storing the outcome and answering. */
export function marginMs(deadlineMs: number): number {
  return Math.min(500, deadlineMs / 10);
}

export function blankCall(deps: GuardDeps, agent: Identity, tool: string, exposedAs: string, args: JsonObject): Call {
  const now = deps.store.now();
  return {
    id: newId("call", now, deps.random),
    run: "",
    agent: { id: agent.id, roles: agent.roles },
    tool,
    exposedAs,
    args,
    effect: "read",
    idempotent: false,
    entry: null,
    rulebook: deps.registry.rulebook.hash,
    isolationKey: "",
    state: "claimed",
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

/** Finds the tool on the caller's registry and validates the arguments. Throws if the caller has no such tool. */
export function admit(deps: GuardDeps, request: CallRequest): { work: Work; refusal?: Ending } {
  const { registry, settings, clock } = deps;
  const { caller, meta, signal, peer } = request;
  const access = registry.access(caller);
  const tool = access.tool(request.name);
  if (!tool) throw new UnknownTool(request.name);

  const admitted = admitArguments(tool, request.args);
  const args = "args" in admitted ? admitted.args : request.args;
  const call = blankCall(deps, caller.agent, tool.id, tool.exposedAs, args);
  const isolated = caller.run?.terms.isolated ?? false;
  call.run = caller.run?.id ?? "";
  call.isolationKey = isolated ? call.run : "";
  call.redact = access.redactions(tool.id);
  if (settings.mode === "shadow") call.shadow = true;
  const fixed = args === request.args ? [] : Object.keys(args).filter((name) => !Object.hasOwn(request.args, name));
  if (fixed.length > 0) call.fixed = fixed;
  const secrets = secretsIn(args, tool);
  if (secrets.length > 0) call.secrets = secrets;

  const reading = new Reading(deps, {
    rulebook: registry.rulebook,
    agent: caller.agent,
    run: { id: call.run, subject: caller.run?.terms.subject ?? {}, isolated },
    call: { tool: tool.id, args, argsSchema: tool.definition.inputSchema },
    history: { without: call.id },
    purpose: "lookup",
    untilMs: clock.now() + settings.deadlineMs - marginMs(settings.deadlineMs),
  });
  const entry = tool.entries[0] ?? tool.adapter.undescribed;
  call.effect = entry.effect;
  const work: Work = { call, caller, access, tool, entry, reading, meta, signal, peer, asking: 0 };
  if ("args" in admitted) return { work };
  const why = `The arguments do not fit the tool's schema:\n${admitted.problems.map((problem) => `- ${problem}`).join("\n")}`;
  return { work, refusal: { outcome: "denied", class: "invalid_arguments", why } };
}

/** Picks the adapter's entry for these arguments, which says what kind of call this is. */
export async function describe(work: Work): Promise<Ending | undefined> {
  const facts = new Facts();
  const chosen = await work.reading.with((context) => entryFor(work.tool, context), { facts });
  if (facts.size > 0) work.call.facts = facts.table();
  if ("error" in chosen)
    return denial("adapter.when", "The adapter cannot tell what this call would do.", chosen.error);
  const { index, entry } = chosen.value;
  work.entry = entry;
  Object.assign(work.call, {
    entry: index,
    effect: entry.effect,
    idempotent: entry.idempotent,
    repeatWindowMs: entry.repeatWindowMs,
  });
  return undefined;
}

/** Works out what makes another call the same as this one, and what it must lock. */
export async function identify({ store }: GuardDeps, work: Work): Promise<Ending | undefined> {
  const { call, entry, tool, reading } = work;
  const digest = (...parts: Json[]): string => sha256(canonical([call.isolationKey, ...parts]));
  const args = call.secrets ? store.vault.digest(canonical(call.args)) : call.args;
  call.fingerprint = digest(call.agent.id, call.tool, args);
  const key = work.meta?.[IDEMPOTENCY_KEY];
  if (key !== undefined && key !== null) call.callerKey = digest(call.agent.id, key);
  if (entry.effect === "read") return undefined;

  const keys = await reading.with((context) => lockKeys(entry, tool.adapter.names, context));
  if ("error" in keys)
    return { outcome: "failed", why: `The record that it would change could not be told: ${keys.error}` };
  call.locks = [...new Set(keys.value)].map((each) => digest(each));
  // With no record to lock, an unsettled write still keeps out its twin under another idempotency key.
  if (call.locks.length === 0 && !entry.idempotent) call.locks = [call.fingerprint];
  return undefined;
}

/** From every entry of the tool, since a call may be refused before it is known which applies. */
function secretsIn(args: JsonObject, { entries, adapter }: CatalogTool): Json[] {
  const of = (entry: ToolEntry): Json[] => entry.secretArgs.flatMap((path) => valuesAt(args, path.split(".")));
  return [...entries.flatMap(of), ...of(adapter.undescribed)];
}

function valuesAt(value: Json, [name, ...rest]: string[]): Json[] {
  if (name === undefined) return [value];
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, [name, ...rest]));
  return isObject(value) && Object.hasOwn(value, name) ? valuesAt(value[name] ?? null, rest) : [];
}
