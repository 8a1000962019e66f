import { Refusal } from "../../base/refusal.js";
import { cut, visibleJson } from "../../base/visible.js";
import { awaitsConfirmation, isOwnConfirmation } from "../../guard/approvals/quorum.js";
import { getApproval, getCall } from "../../store/records.js";
import { titleOf } from "../holds.js";
import { type Content, html } from "../html.js";
import { pathTo } from "../links.js";
import { type Page, REFRESH_MS } from "../page.js";
import { banner, card, heading, hidden, live, note } from "../parts/blocks.js";
import { previews } from "../parts/changes.js";
import { APPROVAL, statusOf } from "../parts/status.js";
import { fields, isTruncated } from "../parts/values.js";

/** A hold as its own user sees it: what they are asked, and nothing else of the store. */
export const confirmationPage: Page = async ({ guard, id, who, csrf }) => {
  const approval = await getApproval(guard, id);
  if (!approval || !isOwnConfirmation(approval, who))
    throw new Refusal("forbidden", "This page needs the role approver, or is for the person whom the hold asks.");
  const summary = titleOf(approval);
  const { status, args, requirements } = approval;
  const call = await getCall(guard, approval.call);
  const button = (decision: string, label: string, look: string): Content =>
    html`<form class="stack" method="post" action="${pathTo("approvals", id)}">
      ${hidden("csrf", csrf)}${hidden("decision", decision)}${decision === "reject" && hidden("reason", "The user declined.")}
      <button class="${look} decides">${label}</button>
    </form>`;
  const standing =
    status !== "pending"
      ? banner(
          call && status === "approved" ? statusOf(call) : APPROVAL[status],
          status === "expired" ? "This hold has expired." : `This hold is ${APPROVAL[status].label}.`,
          call && `The call's outcome: ${statusOf(call).label}.`,
        )
      : awaitsConfirmation(approval)
        ? html`<div class="buttons">
            ${button("reject", "Decline", "danger")}${button("approve", "Confirm", "primary")}
          </div>`
        : banner(APPROVAL.pending, "It is confirmed, and waits for an approver.");
  return {
    title: cut(summary, 100),
    refreshMs: REFRESH_MS.usual,
    body: [
      heading(cut(summary, 500)),
      card(
        "Why you are asked",
        requirements.map(({ message }) => note(message)),
      ),
      approval.previews.length > 0 &&
        card("What it changes", previews(approval.previews, ["When it was held", "Asked for"], false)),
      card("Arguments", isTruncated(args) ? html`<pre>${visibleJson(args)}</pre>` : fields(args)),
      live("decision", standing),
    ],
  };
};
