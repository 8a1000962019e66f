import { canonical, sha256 } from "../../base/json.js";
import { newId } from "../../base/random.js";
import { Facts } from "../../expr/facts.js";
import { renderText } from "../../expr/template.js";
import type { Approval, ApprovalStatus, Requirement } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { Preview } from "../../model/evidence.js";
import { redactCall } from "../../redaction/call.js";
import { countPending, insertApproval, saveApproval } from "../../store/approvals.js";
import { saveCall } from "../../store/calls.js";
import { releaseLocks } from "../../store/locks.js";
import { isOpen } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import { previewsOf } from "../../verify/preview.js";
import { denial, type Ending, type Work } from "../call/context.js";
import type { Ledger, GuardDeps } from "../deps.js";
import { redactMessage } from "../facts/redactions.js";
import { auditCall } from "../lifecycle/audit.js";
import { isMet } from "./quorum.js";

/** How long past its expiry an approval that was given in time can still be run. */
const GRACE_MS = 60_000;

/** The line that an approver reads first. It may need lookups, so it is made before the transaction that holds. */
export async function summarise(work: Work): Promise<void> {
  const { entry, tool, reading } = work;
  const { summary } = entry;
  if (!summary) return;
  const facts = new Facts();
  const text = await reading.with((context) => renderText(summary, tool.adapter.names, context), {
    facts,
    cached: true,
  });
  work.summary = redactMessage(text, facts.table(), work);
}

export async function openHold(
  { settings, random, announcer }: GuardDeps,
  tx: Tx,
  work: Work,
  call: Call,
  requirements: Requirement[],
): Promise<Call | Ending> {
  const { maxPending, expireMs } = settings.approvals;
  if (!(await isOpen(tx, call.run))) return { outcome: "rejected", reason: "withdrawn", rules: call.rules };
  if ((await countPending(tx.db, call.agent.id)) >= maxPending) {
    return denial(
      "approvals.max_pending",
      `${maxPending} of your calls are already waiting for a person. Wait until some are decided.`,
    );
  }
  const shown = redactCall(call);
  const previews = previewsFor(work);
  const approval: Approval = {
    id: newId("appr", tx.now, random),
    call: call.id,
    run: call.run,
    agent: call.agent.id,
    tool: call.tool,
    summary: shown.text(work.summary ?? `Call ${call.tool}`),
    args: shown.value(call.args),
    requirements: shown.rules(requirements),
    previews: previews.map((each) => ({
      ...each,
      record: shown.text(each.record),
      now: shown.value(each.now),
      becomes: shown.value(each.becomes),
    })),
    seen: digestOf(tx, call, previews),
    votes: [],
    status: "pending",
    createdAt: tx.now,
    expiresAt: tx.now + expireMs,
  };
  const held: Call = {
    ...call,
    state: "held",
    outcome: "held",
    approval: approval.id,
    resultPending: true,
    owner: null,
    dueAt: approval.expiresAt,
  };
  work.holding = true;
  if (!(await saveCall(tx, held, call.owner ?? ""))) throw new Error("its lease had passed to another process");
  await releaseLocks(tx, call.id);
  await insertApproval(tx, approval);
  auditCall(tx, "call.held", held);
  await announcer.announce(tx, { type: "approval.requested", approval });
  return held;
}

/** Whether an approval still stands on today's facts, and if so whether it covers all that today's policy holds for. */
export async function checkApproval(
  tx: Tx,
  work: Work,
  approval: Approval,
  requirements: Requirement[],
): Promise<Ending | "covered" | "lacking"> {
  if (tx.now > approval.expiresAt + GRACE_MS) return { outcome: "rejected", reason: "expired" };
  if (digestOf(tx, work.call, previewsFor(work)) !== approval.seen) return { outcome: "rejected", reason: "stale" };
  const listed = ({ rule }: Requirement): boolean => approval.requirements.some((asked) => asked.rule === rule);
  return requirements.every((each) => listed(each) && isMet(each, approval.votes)) ? "covered" : "lacking";
}

export async function closeApproval(
  { announcer }: Ledger,
  tx: Tx,
  open: Approval,
  status: ApprovalStatus,
): Promise<Approval> {
  const approval = { ...open, status, decidedAt: tx.now };
  await saveApproval(tx, approval);
  tx.audit("approval.decided", { id: approval.id, call: approval.call, status });
  await announcer.announce(tx, { type: "approval.decided", approval });
  return approval;
}

function previewsFor({ entry, tool, call }: Work): Preview[] {
  return previewsOf(entry, tool.adapter.names, call.evidence);
}

function digestOf(tx: Tx, call: Call, previews: Preview[]): string {
  const seen = canonical(previews.map(({ record, now }) => [record, now]));
  return call.secrets ? tx.vault.digest(seen) : sha256(seen);
}
