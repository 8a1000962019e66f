import { isObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import { cut } from "../../base/visible.js";
import type { Approval } from "../../model/approval.js";
import type { Identity } from "../../model/receipt.js";
import { approvalSections } from "../../notifications/sections.js";
import { approvalView } from "../../notifications/views.js";
import { getApproval } from "../../store/queries.js";
import type { GuardDeps } from "../deps.js";
import { awaitsConfirmation } from "./quorum.js";
import { castVote } from "./vote.js";

const MAX_LINE_LENGTH = 2000;
const MAX_LINES = 100;

/** It has a field because some clients accept an empty form without showing it. */
const FORM = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Go ahead", default: true } },
};

/**
 * Asks the call's own user to confirm a hold, in their client, and enters the answer as their vote. It rejects if the
 * client cannot ask. A dismissed question decides nothing.
 */
export async function askUser(deps: GuardDeps, id: string, user: Identity, peer: Peer): Promise<void> {
  const approval = await getApproval(deps.store.db, id);
  if (approval?.status !== "pending" || !awaitsConfirmation(approval)) return;
  const message = question(approval);
  if (message === undefined) return;
  const { action, content } = await peer.ask("elicitation/create", { message, requestedSchema: FORM });
  if (action !== "accept" && action !== "decline") return;
  const yes = action === "accept" && (!isObject(content) || (content.confirm ?? true) === true);
  await castVote(deps, id, user, yes ? "approve" : "reject");
}

/** Undefined if it is too long for a dialog: nobody can confirm arguments that they were not shown. */
function question(approval: Approval): string | undefined {
  const sections = approvalSections(approvalView(approval, "")).filter(({ title }) => title !== "Votes");
  const args = sections.find(({ title }) => title === "Arguments")?.lines ?? [];
  if (args.length > MAX_LINES || args.some((line) => line.length > 10 * MAX_LINE_LENGTH)) return undefined;
  const blocks = sections.map(({ title, lines }) => {
    const shown = lines === args ? lines : lines.slice(0, MAX_LINES).map((line) => cut(line, MAX_LINE_LENGTH));
    const more = lines.length > shown.length ? [`and ${lines.length - shown.length} more lines`] : [];
    return [`${title}:`, ...[...shown, ...more].map((line) => `  ${line}`)].join("\n");
  });
  return ["Go ahead with this call?", ...blocks].join("\n\n");
}
