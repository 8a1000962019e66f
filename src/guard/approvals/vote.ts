import { Refusal } from "../../base/refusal.js";
import type { Settings } from "../../config/settings.js";
import type { Approval, Vote, Voter } from "../../model/approval.js";
import { saveApproval } from "../../store/approvals.js";
import { findCall } from "../../store/calls.js";
import { getApproval } from "../../store/queries.js";
import { unlocked } from "../../store/transaction.js";
import { commit } from "../lifecycle/commit.js";
import type { LifecycleDeps } from "../lifecycle/deps.js";
import { isMet, isOwnConfirmation, possibleDuplicateVote, whyIneligible } from "./quorum.js";

/** Enters one person's vote. A call that has its approvals becomes due, and any live process runs it. */
export function castVote(
  deps: LifecycleDeps & { settings: Pick<Settings, "identities"> },
  id: string,
  by: Voter,
  decision: Vote["decision"],
  reason?: string,
): Promise<Approval> {
  return deps.store.write(async (tx) => {
    // The call's row is locked before its approval's, as everywhere else.
    const about = (await getApproval(unlocked(tx.db), id))?.call;
    const call = about === undefined ? undefined : await findCall(tx, about);
    const stored = await getApproval(tx.db, id);
    if (!stored && !by.roles.includes("approver"))
      throw new Refusal("forbidden", `${by.id} does not have the role "approver".`);
    if (!stored || !call) throw new Refusal("not_found", "There is no such approval.");
    const ineligible = whyIneligible(stored, by);
    if (ineligible !== undefined) throw new Refusal("forbidden", ineligible);
    const status = stored.status === "pending" && tx.now >= stored.expiresAt ? "expired" : stored.status;
    if (status !== "pending") throw new Refusal("conflict", `This hold is no longer pending: it is ${status}.`);
    if (decision === "approve" && stored.votes.some((vote) => vote.by === by.id)) {
      throw new Refusal("conflict", `${by.id} has approved this already. The quorum takes different people.`);
    }
    const own = isOwnConfirmation(stored, by);
    const earlier = decision === "approve" && !own && possibleDuplicateVote(stored, by, deps.settings.identities);
    if (earlier) {
      throw new Refusal(
        "conflict",
        `${by.id} and ${earlier.by}, who has approved this already, may be the same person signed in two ways. If they are two people, list both under "identities" in readback.yaml.`,
      );
    }
    if (call.undecryptable) throw new Refusal("conflict", "This call was stored under another secret_key.");

    const vote: Vote = {
      by: by.id,
      ...(by.namespace && { namespace: by.namespace }),
      roles: by.roles,
      ...(own && { own }),
      decision,
      at: tx.now,
      ...(reason && { reason }),
    };
    const approval = { ...stored, votes: [...stored.votes, vote] };
    tx.audit("approval.voted", { id, call: call.id, by: by.id, decision, reason });
    await saveApproval(tx, approval);
    if (decision === "reject") await commit(deps, tx, call, { type: "rejected", reason: "refused", why: vote.reason });
    else if (approval.requirements.every((each) => isMet(each, approval.votes)))
      await commit(deps, tx, call, { type: "approved" });
    return (await getApproval(tx.db, id)) ?? approval;
  });
}
