import type { Requirement } from "../model/approval.js";

/**
 * The requirements that say who decides. One that any approver could meet, such as that of an irreversible tool, is
 * left out if named approvers will meet it anyway: it must not give others a say in their hold.
 */
export function bindingRequirements(requirements: readonly Requirement[]): Requirement[] {
  const named = Math.max(0, ...requirements.map(({ approvers, quorum }) => (approvers ? quorum : 0)));
  return requirements.filter(({ approvers, quorum }) => approvers !== undefined || quorum > named);
}
