import type { Command } from "commander";
import { approvalSections } from "../approval/sections.js";
import { approvalView } from "../approval/views.js";
import { formatDuration } from "../base/duration.js";
import { Approval } from "../client/shapes.js";
import { decideHold } from "../guard/decide.js";
import { found, viewPage } from "../server/routes/reading.js";
import { listApprovals, showApproval } from "../store/queries.js";
import {
  approver,
  withInbox,
  filterOf,
  type Flags,
  listCommand,
  type ListFlags,
  pageText,
  sectionsText,
  signedCommand,
  type SignedFlags,
  subcommand,
} from "./inbox.js";
import { report } from "./options.js";

export function define(command: Command): void {
  listCommand(command, "list holds (the default)", Approval.shape.status.options).action(list);
  subcommand(command, "show <id>", "show all of a hold").action(show);
  signedCommand(command, "approve <id>", "approve a hold").action(decide("approve"));
  signedCommand(command, "reject <id>", "reject a hold; the agent is told the reason").action(decide("reject"));
}

function list(flags: ListFlags): Promise<void> {
  return withInbox(flags, async ({ store, base }) => {
    const page = viewPage(await listApprovals(store.db, filterOf(flags)), approvalView, base);
    const columns: Record<string, (approval: Approval) => string> = {
      ID: ({ id }) => id,
      STATUS: ({ status }) => status,
      AGE: ({ created_at }) => formatDuration(store.now() - Date.parse(created_at)),
      AGENT: ({ agent }) => agent,
      TOOL: ({ tool }) => tool,
      SUMMARY: ({ summary }) => summary,
    };
    const none = flags.status === "all" ? "No holds." : `No ${flags.status} holds.`;
    report(page, flags.json, () => pageText(page, columns, none));
  });
}

function show(id: string, flags: Flags): Promise<void> {
  return withInbox(flags, async ({ store, base }) => {
    const approval = approvalView(found(await showApproval(store.db, id), "approval"), base);
    report(approval, flags.json, () => sectionsText(`${id} is ${approval.status}`, approvalSections(approval)));
  });
}

function decide(decision: "approve" | "reject"): (id: string, flags: SignedFlags) => Promise<void> {
  return (id, flags) =>
    withInbox(flags, async (inbox) => {
      const approval = await decideHold(inbox, id, await approver(inbox, flags), decision, flags.reason);
      report(approvalView(approval, inbox.base), flags.json, ({ status }) => {
        if (status === "pending") return `Your approval is recorded. ${id} still needs another person's.`;
        const next =
          status === "approved" ? "The proxy runs the call, now or when it next starts." : "Nothing is sent.";
        return `${id} is ${status}. ${next}`;
      });
    });
}
