import { canonical, isObject, type JsonObject } from "../../base/json.js";
import type { Approval, Voter } from "../../model/approval.js";
import type { Call, CallDetails } from "../../model/call.js";
import type { Access } from "../../policy/access.js";
import { admitUndoArguments } from "../../policy/arguments.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { secretsIn } from "../../policy/secret-args.js";
import { findCall } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import { type CallContext, createContext, type UndoContext } from "../call/context.js";
import { Deadline } from "../call/deadline.js";
import { Progress } from "../call/progress.js";
import type { GuardDeps } from "../deps.js";
import { digestFor } from "../facts/call-keys.js";
import { missingLocks } from "../facts/lock-updater.js";
import { denial } from "../lifecycle/early-results.js";
import type { Caller } from "../request.js";
import { callerOf } from "../runs/open.js";
import { planUndo, type UndoPlan } from "./plan.js";
import type { Refused } from "./refusals.js";
import { whyNotSent } from "./rows.js";

/** The id, among a receipt's rules, of a refusal that came only once the record was locked. */
export const UNDO_REFUSED = "undo.refused";

/** An undo as the pipeline takes it. */
export interface PreparedUndo {
  plan: UndoPlan;
  caller: Caller;
  access: Access;
  tool: CatalogTool;
  details: CallDetails & { args: JsonObject };
}

export async function prepareUndo(deps: GuardDeps, plan: UndoPlan): Promise<PreparedUndo | Refused> {
  const write = plan.write.call;
  const tool = await deps.registry.toolOf({ ...write, tool: plan.tool });
  if (!tool) return { why: `Its "undo" uses ${plan.tool}, which is not available.` };
  const admitted = admitUndoArguments(tool, plan.args);
  if ("problems" in admitted) return { why: `Its "undo" does not fit ${tool.id}: ${admitted.problems.join(" ")}` };

  const caller = await callerFor(deps, write);
  const access = withoutLimits(deps.registry.access(caller));
  const { args } = admitted;
  const secrets = [...(write.secrets ?? []), ...secretsIn(args, tool)];
  const details = {
    run: write.run,
    undoOf: write.id,
    args,
    // Redaction knows a hidden value from the evidence, so an undo has some however early it ends.
    evidence: plan.evidence,
    rulebook: deps.registry.rulebook.hash,
    isolationKey: write.isolationKey,
    fingerprint: digestFor(write, "undo", write.id),
    redact: [...new Set([...write.redact, ...access.redactions(write.tool), ...access.redactions(tool.id)])],
    secrets: secrets.length > 0 ? secrets : undefined,
  };
  return { plan, caller, access, tool, details };
}

/** An undo is enforced in shadow mode too, since no agent would have sent it without the proxy. */
export async function undoContext(
  deps: GuardDeps,
  { plan, caller, access, tool }: PreparedUndo,
  call: Call,
  { by, approval }: { by?: Voter | undefined; approval?: Approval },
): Promise<CallContext> {
  const { write } = plan;
  const { rulebook } = deps.registry;
  const added = write.call.rulebook === rulebook.hash ? [] : await missingLocks(deps, write.call);
  const locks = [...write.call.locks, ...(added ?? [])];
  const undo = { write, locks, askedBy: by, compare: (unsent: Call) => compareAgain(deps, plan, unsent) };
  const deadline = new Deadline(deps.clock, deps.settings.deadlineMs);
  const progress = new Progress({ at: "unsent", call });
  return createContext(
    { deps, mode: "enforce", caller, rulebook, access, tool, deadline, progress, approval, undo },
    call,
  );
}

/** The comparison that counts, made under the record's lock. */
async function compareAgain(deps: GuardDeps, first: UndoPlan, undo: Call): ReturnType<UndoContext["compare"]> {
  const write = (await findCall(deps.store, first.write.call.id)) ?? first.write.call;
  const plan = whyNotSent(write, undo) ?? (await planUndo(deps, write));
  const details = { evidence: [...undo.evidence, ...("why" in plan ? first : plan).evidence] };
  if ("why" in plan) return { details, stop: { ...denial(UNDO_REFUSED, plan.why), findings: plan.findings ?? [] } };
  if (plan.tool !== first.tool || canonical(plan.args) !== canonical(first.args))
    return { details, stop: denial(UNDO_REFUSED, "Its record changed while the undo was being prepared. Ask again.") };
  return { details };
}

/** The write's agent and user, with its run's subject. The run's `allow` and `may_change` bind only the agent. */
async function callerFor(deps: GuardDeps, { run: id, agent, user, isolationKey }: Call): Promise<Caller> {
  const run = await getRun(deps.store.db, id);
  const today = run && callerOf(deps, { ...run, agent });
  const subject = isObject(run?.terms.subject) ? run.terms.subject : {};
  const terms = { agent: agent.id, subject, endState: [], isolated: isolationKey !== "" };
  const unbound = { allow: undefined, mayChange: undefined, expireMs: undefined };
  return { agent: today?.agent ?? agent, user: today?.user ?? user, run: { id, terms: { ...terms, ...unbound } } };
}

function withoutLimits(access: Access): Access {
  return { ...access, terms: (id) => ({ ...access.terms(id), limits: [] }) };
}
