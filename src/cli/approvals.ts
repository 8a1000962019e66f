import type { Command } from "commander";
import { Approval, type Decision } from "../client/shapes.js";
import { castVote } from "../guard/approvals/vote.js";
import { approvalSections } from "../notifications/sections.js";
import { approvalView } from "../notifications/views.js";
import { maskRecord } from "../redaction/record.js";
import { approvals } from "../server/routes/approvals.js";
import { addListAndShow } from "./browse.js";
import { identify, type AuthFlags, authenticatedCommand, withInbox } from "./inbox.js";
import { report } from "./options.js";
import { seeThatItRuns } from "./run-approved.js";

export function define(command: Command): void {
  addListAndShow(command, approvals, {
    statuses: Approval.shape.status.options,
    columns: ["agent", "tool", "summary"],
    sections: approvalSections,
  });
  authenticatedCommand(command, "approve <id>", "approve a hold").action(decide("approve"));
  authenticatedCommand(command, "reject <id>", "reject a hold; the agent gets the reason when it asks").action(
    decide("reject"),
  );
}

function decide(decision: Decision["decision"]): (id: string, flags: AuthFlags, command: Command) => Promise<void> {
  return (id, flags, command) =>
    withInbox(command.optsWithGlobals(), async (inbox) => {
      const approval = await castVote(inbox, id, await identify(inbox, flags), decision, flags.reason);
      const next = approval.status === "approved" ? await seeThatItRuns(inbox, approval.call) : "Nothing is sent.";
      report(approvalView(maskRecord(approval, inbox.settings.secrets), inbox.base), inbox.json, ({ status }) => {
        if (status === "pending") return `Your approval is recorded. ${id} still needs another person's.`;
        return `${id} is ${status}. ${next}`;
      });
    });
}
