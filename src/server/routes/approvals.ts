import { ApprovalFilter } from "../../client/filters.js";
import { Approval, Decision } from "../../client/shapes.js";
import { isOwnConfirmation } from "../../guard/approvals/quorum.js";
import type * as records from "../../model/approval.js";
import { approvalView } from "../../notifications/views.js";
import { maskRecord } from "../../redaction/record.js";
import { listApprovals, getApproval, type StoreSource } from "../../store/records.js";
import { type Collection, readingRoutes } from "./reading.js";
import { route } from "./route.js";

export const approvals: Collection<records.Approval, Approval, ApprovalFilter, StoreSource> = {
  noun: "approval",
  shape: Approval,
  filter: ApprovalFilter,
  list: listApprovals,
  show: getApproval,
  view: approvalView,
};

export const approvalRoutes = [
  ...readingRoutes(approvals, ["approver"]),
  route({
    name: "decide",
    method: "POST",
    path: "/v1/approvals/:id/decision",
    summary:
      "Approve or reject a hold; it stays pending until its quorum is met. For an approver, or the user whom it asks to confirm",
    roles: ["approver"],
    async alsoFor(guard, by, id) {
      const approval = await getApproval(guard, id);
      return approval !== undefined && isOwnConfirmation(approval, by);
    },
    body: Decision,
    reply: Approval,
    conflict: "It is no longer pending, or this identity has voted already.",
    handle: async ({ guard, id, by, body, base }) =>
      approvalView(maskRecord(await guard.decide(id, by, body.decision, body.reason), guard.settings.secrets), base),
  }),
];
