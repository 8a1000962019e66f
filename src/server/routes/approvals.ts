import { approvalView } from "../../approval/views.js";
import { ApprovalFilter } from "../../client/filters.js";
import { Approval, Decision } from "../../client/shapes.js";
import { listApprovals, showApproval } from "../../store/queries.js";
import { found, pageOf, storeFilter, viewPage } from "./reading.js";
import { route } from "./route.js";

export const approvalRoutes = [
  route({
    name: "listApprovals",
    method: "GET",
    path: "/v1/approvals",
    summary: "List holds",
    roles: ["approver"],
    query: ApprovalFilter,
    reply: pageOf(Approval),
    handle: async ({ guard, query, base }) =>
      viewPage(await listApprovals(guard.store.db, storeFilter(query)), approvalView, base),
  }),
  route({
    name: "getApproval",
    method: "GET",
    path: "/v1/approvals/:id",
    summary: "Show a hold",
    roles: ["approver"],
    reply: Approval,
    handle: async ({ guard, id, base }) =>
      approvalView(found(await showApproval(guard.store.db, id), "approval"), base),
  }),
  route({
    name: "decide",
    method: "POST",
    path: "/v1/approvals/:id/decision",
    summary: "Approve or reject a hold; it stays pending until its quorum is met",
    roles: ["approver"],
    body: Decision,
    reply: Approval,
    conflict: "It is no longer pending, or this identity has voted already.",
    handle: async ({ guard, id, by, body, base }) =>
      approvalView(await guard.decide(id, by, body.decision, body.reason), base),
  }),
];
