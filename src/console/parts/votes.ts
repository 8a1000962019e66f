import { cut } from "../../base/visible.js";
import { isMet } from "../../guard/approvals/quorum.js";
import type { Approval } from "../../model/approval.js";
import { tally } from "../holds.js";
import type { Content } from "../html.js";
import { card, code, dotted, type Step, steps } from "./blocks.js";
import { APPROVAL } from "./status.js";
import { ago } from "./words.js";

/** Why a call is held, and who has decided what. */
export function votesCard({ requirements, votes, status }: Approval, nowMs: number, beside?: Content): Content {
  const required = requirements.map((requirement): Step => ({
    look: isMet(requirement, votes)
      ? APPROVAL.approved
      : { tone: status === "pending" ? "wait" : "plain", icon: "alert" },
    title: cut(requirement.message, 1000),
    detail: dotted([code(requirement.rule), tally(requirement, votes)]),
  }));
  const cast = votes.map(({ by, decision, own, reason, at }): Step => {
    const look = decision === "approve" ? APPROVAL.approved : APPROVAL.refused;
    const verb = own ? (decision === "approve" ? "confirmed their own call" : "declined their own call") : look.label;
    return { look, title: `${by} ${verb}`, detail: reason, beside: ago(at, nowMs) };
  });
  const title = `Why it ${status === "pending" ? "is" : "was"} held`;
  return card(title, [steps(required, "listing"), steps(cast, "listing")], beside);
}
