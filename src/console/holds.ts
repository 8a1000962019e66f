import { counts, isMet, isOwnConfirmation, votesToward, whyIneligible } from "../guard/approvals/quorum.js";
import type { Approval, Requirement, Vote } from "../model/approval.js";
import { bindingRequirements } from "../notifications/binding.js";
import { listApprovals } from "../store/records.js";
import type { Visit } from "./page.js";
import { argumentsSummary } from "./parts/values.js";

export const MAX_PENDING = 5000;

const pendingByVisit = new WeakMap<Visit, Promise<Approval[]>>();

/** Oldest first. Who may decide a hold is not a column, so they are all read, once for a page and its navigation. */
export function pendingHolds(visit: Visit): Promise<Approval[]> {
  const filter = { status: "pending", oldestFirst: true, limit: MAX_PENDING };
  const pending = pendingByVisit.get(visit) ?? listApprovals(visit.guard, filter).then(({ items }) => items);
  pendingByVisit.set(visit, pending);
  return pending;
}

export const isOpen = ({ status, expiresAt }: Approval, { nowMs }: Visit): boolean =>
  status === "pending" && nowMs < expiresAt;

export const hasVoted = ({ votes }: Approval, { who }: Visit): boolean => votes.some(({ by }) => by === who.id);

/** Whether this person's approval would bring it closer to running. */
export function isMine(approval: Approval, visit: Visit): boolean {
  const { who } = visit;
  if (!isOpen(approval, visit) || hasVoted(approval, visit) || whyIneligible(approval, who)) return false;
  const own = isOwnConfirmation(approval, who);
  return approval.requirements.some((each) => !isMet(each, approval.votes) && (own ? each.confirm : counts(each, who)));
}

/** The first of this person's holds after this one, or else their oldest. */
export async function nextHold(visit: Visit, { id, createdAt }: Approval): Promise<Approval | undefined> {
  const mine = (await pendingHolds(visit)).filter((each) => each.id !== id && isMine(each, visit));
  return mine.find((each) => each.createdAt > createdAt || (each.createdAt === createdAt && each.id > id)) ?? mine[0];
}

/** Without a `summary` in its adapter, only the arguments tell one call of a tool from another. */
export function titleOf({ summary, tool, args }: Approval): string {
  const isDefault = summary === `Call ${tool}` && Object.keys(args).length > 0;
  return isDefault ? `${summary} with ${argumentsSummary(args)}` : summary;
}

export function tally(requirement: Requirement, votes: readonly Vote[]): string {
  const { approvers, quorum, confirm } = requirement;
  const from = confirm ? " from its user or an approver" : approvers ? ` from ${approvers.join(" or ")}` : "";
  return `${Math.min(votesToward(requirement, votes), quorum)} of ${quorum}${from}`;
}

/** A count for each group of people, since no single number says how many people that takes. */
export function votesSoFar({ requirements, votes }: Approval): string {
  const binding = bindingRequirements(requirements);
  const shown = requirements.filter((each) => each.confirm ?? binding.includes(each));
  return [...new Set(shown.map((each) => tally(each, votes)))].join(", ");
}
