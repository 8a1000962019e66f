import type { Approval, Requirement, Vote } from "../../model/approval.js";
import type { Identity } from "../../model/receipt.js";
import { bindingRequirements } from "../../notifications/binding.js";

export function counts({ approvers }: { approvers?: readonly string[] | undefined }, { id, roles }: Identity): boolean {
  return approvers === undefined || approvers.some((name) => name === id || roles.includes(name));
}

export function isMet(requirement: Requirement, votes: readonly Vote[]): boolean {
  const given = votes.filter(
    ({ decision, by, roles }) => decision === "approve" && counts(requirement, { id: by, roles }),
  );
  return new Set(given.map(({ by }) => by)).size >= requirement.quorum;
}

/** Why this person has no say in this hold, if they have none. */
export function whyIneligible({ agent, requirements }: Approval, person: Identity): string | undefined {
  if (!person.roles.includes("approver")) return `${person.id} does not have the role "approver".`;
  if (person.id === agent) return "Nobody decides their own call.";
  if (bindingRequirements(requirements).some((requirement) => counts(requirement, person))) return undefined;
  const wanted = new Set(requirements.flatMap(({ approvers }) => approvers ?? []));
  return `This hold is for ${[...wanted].join(" or ")} to decide.`;
}
