import { canonical } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { RunTerms } from "../../config/rulebook.js";
import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { NewMessage } from "../../model/message.js";
import type { Run, RunChange, RunFinding, RunVerdict } from "../../model/run.js";
import { redactCall, type Show } from "../../redaction/call.js";
import { callsOfRun, countCalls, findCall } from "../../store/calls.js";
import { listApprovals } from "../../store/queries.js";
import { differences } from "../../verify/compare.js";
import { describeFinding } from "../../verify/describe-finding.js";
import { scopeOf } from "../../verify/may-change.js";
import { overlaps } from "../../verify/paths.js";
import { expectedFields } from "../../verify/plan.js";
import type { GuardDeps } from "../deps.js";
import type { RecheckTrigger } from "../lifecycle/transitions/recheck.js";
import { needsNoRecheck, recheckCall } from "../recheck/recheck.js";
import { factsForRun, unmetEndState } from "./end-state.js";
import { termsOf } from "./open.js";
import { OutOfScopeChanges } from "./out-of-scope.js";
import { Statement } from "./statement.js";

const RECHECKS_AT_ONCE = 8;
const MAX_LISTED = 10_000;

/** Gives a run its verdict by reading the live system: every write again, then the policies' end state and the run's own. */
export async function computeRunVerdict(
  deps: GuardDeps,
  run: Run,
  trigger: RecheckTrigger,
  show: Show,
  draft?: NewMessage,
): Promise<RunVerdict> {
  const { registry, store } = deps;
  const { rulebook } = registry;
  const access = registry.access({ agent: run.agent });
  let findings: RunFinding[] = [];
  const changes: RunChange[] = [];
  const statement = new Statement({ access, rulebook });
  let reread = 0;
  let terms: RunTerms | undefined;
  try {
    terms = termsOf(deps, run);
  } catch (error) {
    findings.push({
      kind: "end_state",
      message: "The run's terms no longer fit the adapters.",
      error: messageOf(error),
      unreadable: true,
    });
  }

  const mayChange = terms?.mayChange;
  const scope =
    mayChange &&
    (await factsForRun(deps, run, terms).evaluate((context) => scopeOf(mayChange, rulebook.names, context)));
  const outOfScope = new OutOfScopeChanges(scope && "value" in scope ? scope.value : [], show);
  // An implicit run ends at no particular time, and by then people may have moved its records on.
  const endsUnasked = run.openedBy === null && trigger === "final";
  const readAgain = async (call: Call): Promise<Call> =>
    call.state !== "answered" || (endsUnasked && (await needsNoRecheck(deps, call)))
      ? call
      : recheckCall(deps, call, trigger);
  for await (const batch of writesOf(deps, run.id)) {
    const rechecked = batch.map(async (call) => ({
      was: call,
      now: await readAgain(call),
    }));
    for (const { was, now } of await Promise.all(rechecked)) {
      if (findings.length < MAX_LISTED)
        findings.push(...findingsOf(run, now, canonical(was.rechecks) !== canonical(now.rechecks), show));
      if (now.rechecks.at(-1)?.result !== "unreadable" && canonical(was.rechecks) !== canonical(now.rechecks)) reread++;
      if (changes.length < MAX_LISTED) changes.push(...changesOf(now, was));
      outOfScope.note(now);
      statement.note(now, now.rechecks.at(-1)?.result === "unreadable");
    }
  }
  const ends = await unmetEndState(deps, run, terms, draft);
  findings = [...findings, ...outOfScope.findings(), ...(await withdrawnHolds(deps, run)), ...ends.findings];
  return {
    passed: findings.length === 0,
    findings,
    calls: await countCalls(store.db, run.id),
    changes,
    records_read: reread + ends.lookups,
    statement: statement.text(),
  };
}

/** The statement of a run whose writes have moved on since its verdict was reached. Nothing is read again. */
export async function statementOf(deps: GuardDeps, run: Run): Promise<string> {
  const { registry } = deps;
  const statement = new Statement({ access: registry.access({ agent: run.agent }), rulebook: registry.rulebook });
  for await (const batch of writesOf(deps, run.id))
    for (const call of batch) statement.note(call, call.rechecks.at(-1)?.result === "unreadable");
  return statement.text();
}

/** The run's writes, a few at a time. A repeat of another run's write rests on that write, which stands in for it. */
async function* writesOf({ store }: GuardDeps, run: string): AsyncGenerator<Call[]> {
  const borrowed = new Set<string>();
  let batch: Call[] = [];
  for await (const call of callsOfRun(store, run, "writes")) {
    const first =
      call.repeatOf === undefined || borrowed.has(call.repeatOf) ? undefined : await findCall(store, call.repeatOf);
    if (call.repeatOf === undefined) batch.push(call);
    else if (first && first.run !== run) batch.push(first);
    if (first) borrowed.add(first.id);
    if (batch.length < RECHECKS_AT_ONCE) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

export function findingsOf(run: Run, call: Call, justRead: boolean, show: Show): RunFinding[] {
  const about = (kind: RunFinding["kind"], text: string): RunFinding => ({
    kind,
    call: call.id,
    message: `${call.tool} ${text}`,
  });
  if (call.state === "deferred") return call.run === run.id ? [] : [about("deferred", "is deferred in another run.")];
  if (call.run !== run.id && call.deferredAt !== undefined && call.sentAt === undefined)
    return [about("deferred", "was deferred in another run, and not sent.")];
  // An undo that was never sent is no work of the agent's, and changed nothing.
  if (call.undoOf !== undefined && call.sentAt === undefined) return [];
  if (call.state === "held") return [about("held", "is still waiting for a person.")];
  if (call.state !== "answered") return [about("unknown", "is still running.")];
  if (call.run !== run.id && call.reason === "withdrawn" && call.resultPending)
    return [about("withdrawn", "was held in another run, which withdrew it undecided.")];
  if (call.resolution !== undefined || call.fixedByLaterWrite) return [];
  const error = justRead ? call.rechecks.at(-1)?.error : undefined;
  if (call.outcome === "unknown")
    return [{ ...about("unknown", "may or may not have happened."), ...(error !== undefined && { unreadable: true }) }];
  if (error !== undefined && call.outcome !== "mismatch")
    return [{ ...about("unknown", "could not be read again."), error: redactCall(call).text(error), unreadable: true }];
  // What a guessed check could not tell from tidying is no fault.
  if (call.outcome === "unverified" && call.claims.persists !== false) return [];
  const opening = call.outcome === "mismatch" ? "is not confirmed" : "did not last";
  return show(call, call.findings).map((finding) => ({
    ...finding,
    ...about(finding.kind, `${opening}: ${describeFinding(finding)}`),
  }));
}

/** `was` is the call before the reads for its run's verdict. */
export function changesOf(call: Call, was: Call): RunChange[] {
  if (call.sentAt === undefined || call.outcome === "failed") return [];
  const { id, tool, outcome } = call;
  const shown = redactCall(call);
  const seen = call.evidence.flatMap((evidence, index) => {
    const { record, before = null, after } = evidence;
    if (record === undefined || after === undefined) return [];
    if (evidence.restores !== undefined && call.evidence.findIndex((each) => each.record === record) < index) return [];
    // Read again without its lock, the record also shows what later writes did to other fields.
    const first = was.unsettled ? undefined : was.evidence[index];
    const set = expectedFields(evidence);
    const own = first && first.record === record && set.length > 0 ? [...first.changed, ...set] : undefined;
    return differences(shown.value(before), shown.value(after))
      .filter(({ path }) => own === undefined || overlaps(own, path))
      .map((change) => ({ record: shown.text(record), ...change }));
  });
  return (seen.length > 0 || call.outcome === "verified" || call.outcome === "mismatch" ? seen : [{}]).map(
    (change) => ({ call: id, tool, outcome, ...change }),
  );
}

/** One that its caller dropped counts only if the same call was not made again. */
async function withdrawnHolds({ store }: GuardDeps, run: Run): Promise<RunFinding[]> {
  // No index leads with the run, so the time keeps this from reading every approval there is.
  const { items } = await listApprovals(store.db, { run: run.id, sinceMs: run.createdAt, limit: MAX_LISTED });
  const askedAgain = (index: number): boolean =>
    items
      .slice(0, index)
      .some(({ tool, args }) => tool === items[index]?.tool && canonical(args) === canonical(items[index].args));
  // A run that waits for a decision has not had one if the hold expires.
  const undecided = ({ status, decidedAt = 0 }: Approval): boolean =>
    status === "withdrawn" || (status === "expired" && decidedAt >= (run.waitedAt ?? Infinity));
  return items.flatMap((hold, index) =>
    undecided(hold) && !askedAgain(index)
      ? [
          {
            kind: "withdrawn" as const,
            call: hold.call,
            message: `A hold ${hold.status === "expired" ? "expired" : "was withdrawn"} undecided: ${hold.summary}`,
          },
        ]
      : [],
  );
}
