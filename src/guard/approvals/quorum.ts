import type { Settings } from "../../config/settings.js";
import type { Approval, Requirement, Vote, Voter } from "../../model/approval.js";
import type { Identity } from "../../model/receipt.js";
import { bindingRequirements } from "../../notifications/binding.js";

export function counts({ approvers }: { approvers?: readonly string[] | undefined }, { id, roles }: Identity): boolean {
  return approvers === undefined || approvers.some((name) => name === id || roles.includes(name));
}

export function isMet(requirement: Requirement, votes: readonly Vote[]): boolean {
  return votesToward(requirement, votes) >= requirement.quorum;
}

export function votesToward(requirement: Requirement, votes: readonly Vote[]): number {
  const given = votes.filter(
    ({ decision, by, roles, own }) =>
      decision === "approve" && (own ? requirement.confirm : counts(requirement, { id: by, roles })),
  );
  return new Set(given.map(({ by }) => by)).size;
}

/** Whether the hold asks this person to confirm their own call. */
export function isOwnConfirmation({ agent, user = agent, requirements }: Approval, person: Identity): boolean {
  return person.id === user && requirements.some(({ confirm }) => confirm);
}

export function awaitsConfirmation({ requirements, votes }: Approval): boolean {
  return requirements.some((each) => each.confirm && !isMet(each, votes));
}

/** Why this person has no say in this hold, if they have none. */
export function whyIneligible(approval: Approval, person: Identity): string | undefined {
  const { agent, user, requirements } = approval;
  if (isOwnConfirmation(approval, person)) return undefined;
  if (!person.roles.includes("approver")) return `${person.id} does not have the role "approver".`;
  if (person.id === agent || person.id === user) return "Nobody decides their own call.";
  if (bindingRequirements(requirements).some((requirement) => counts(requirement, person))) return undefined;
  const wanted = new Set(requirements.flatMap(({ approvers }) => approvers ?? []));
  return `This hold is for ${[...wanted].join(" or ")} to decide.`;
}

/**
 * An earlier vote toward the same quorum that may be this person's, under another name. Two names are two people only
 * if the operator lists both, or one issuer gave both in the same claim.
 */
export function possibleDuplicateVote(
  { requirements, votes }: Approval,
  person: Voter,
  listed: Settings["identities"],
): Vote | undefined {
  const quorums = requirements.filter((each) => each.quorum > 1 && counts(each, person));
  return votes.find(
    ({ by, roles, namespace, own }) =>
      !own &&
      namespace !== person.namespace &&
      !(listed.has(by) && listed.has(person.id)) &&
      quorums.some((each) => counts(each, { id: by, roles })),
  );
}
