import { canonical, sha256 } from "../../base/json.js";
import { newId } from "../../base/random.js";
import type { Approval, Requirement, Vote } from "../../model/approval.js";
import type { Call, EarlyResult } from "../../model/call.js";
import type { Preview } from "../../model/evidence.js";
import { redactCall } from "../../redaction/call.js";
import { countPending } from "../../store/approvals.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { denial } from "../lifecycle/early-results.js";
import { isMet } from "./quorum.js";

/** How long past its expiry an approval that was given in time can still be run. */
const GRACE_MS = 60_000;

/** What a person is asked to approve. */
export interface HoldRequest {
  call: Call;
  target: string;
  summary: string | undefined;
  previews: Preview[];
  rows?: Approval["rows"];
  requirements: Requirement[];
  /** Approvals that it has already. */
  votes: Vote[];
}

/** Why the call cannot wait for a person, if that is so. */
export async function whyNotHeld({ settings }: GuardDeps, tx: Tx, call: Call): Promise<EarlyResult | undefined> {
  const { maxPending } = settings.approvals;
  await tx.lock(`pending:${call.agent.id}`);
  if ((await countPending(tx.db, call.agent.id, call.user?.id)) < maxPending) return undefined;
  return denial(
    "approvals.max_pending",
    `${maxPending} of your calls are already waiting for a person. Wait until some are decided.`,
  );
}

export function newApproval({ settings, random }: GuardDeps, tx: Tx, request: HoldRequest): Approval {
  const { call, summary, previews, requirements } = request;
  const shown = redactCall(call);
  return {
    id: newId("appr", tx.now, random),
    call: call.id,
    run: call.run,
    agent: call.agent.id,
    user: call.user?.id,
    tool: call.tool,
    summary: shown.text(summary ?? `Call ${call.tool}`),
    args: shown.value(call.args),
    requirements: shown.rules(requirements),
    previews: previews.map((each) => ({
      ...each,
      record: shown.text(each.record),
      now: shown.value(each.now),
      becomes: shown.value(each.becomes),
    })),
    rows: request.rows,
    seen: digestsOf(tx, request)[0] ?? "",
    target: request.target,
    votes: request.votes,
    status: "pending",
    createdAt: tx.now,
    expiresAt: tx.now + settings.approvals.expireMs,
  };
}

/** Whether an approval still stands on today's facts, and if so whether it covers all that today's policy holds for. */
export function checkApproval(tx: Tx, approval: Approval, request: HoldRequest): EarlyResult | "covered" | "lacking" {
  if (tx.now > approval.expiresAt + GRACE_MS) return { outcome: "rejected", reason: "expired" };
  if (!digestsOf(tx, request).includes(approval.seen)) return { outcome: "rejected", reason: "stale" };
  if ((approval.target ?? request.target) !== request.target)
    return { outcome: "rejected", reason: "stale", why: "The tool's definition or its server has changed." };
  const listed = ({ rule }: Requirement): boolean => approval.requirements.some((asked) => asked.rule === rule);
  return request.requirements.every((each) => listed(each) && isMet(each, approval.votes)) ? "covered" : "lacking";
}

/** Under the current `secret_key`, and then under earlier ones. */
function digestsOf(tx: Tx, { call, previews }: HoldRequest): string[] {
  const seen = call.rehearsal?.seen ?? canonical(previews.map(({ record, now }) => [record, now]));
  return call.secrets ? tx.vault.digests(seen) : [sha256(seen)];
}
