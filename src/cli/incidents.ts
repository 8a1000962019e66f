import { Argument, type Command } from "commander";
import { Incident, Resolution } from "../client/shapes.js";
import { resolveIncident } from "../guard/incidents/resolve.js";
import { incidentSections } from "../notifications/sections.js";
import { incidentView } from "../notifications/views.js";
import { maskRecord } from "../redaction/record.js";
import { incidents } from "../server/routes/incidents.js";
import { addListAndShow } from "./browse.js";
import { approver, type AuthFlags, authenticatedCommand, withInbox } from "./inbox.js";
import { report } from "./options.js";

export function define(command: Command): void {
  addListAndShow(command, incidents, {
    statuses: Incident.shape.status.options,
    columns: ["kind", "summary"],
    sections: incidentSections,
  });
  const meanings = "the write took effect; it did not, and may be sent again; or leave things as they are";
  authenticatedCommand(command, "resolve <id>", "close an incident")
    .addArgument(new Argument("<resolution>", meanings).choices(Resolution.shape.resolution.options))
    .action(resolve);
}

function resolve(id: string, resolution: Resolution["resolution"], flags: AuthFlags, command: Command): Promise<void> {
  return withInbox(command.optsWithGlobals(), async (inbox) => {
    const incident = await resolveIncident(inbox, id, await approver(inbox, flags), resolution, flags.reason);
    report(
      incidentView(maskRecord(incident, inbox.settings.secrets), inbox.base),
      inbox.json,
      () => `${id} is resolved as ${resolution}.`,
    );
  });
}
