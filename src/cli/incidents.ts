import { type Command } from "commander";
import { UserError } from "../base/problem.js";
import { visible } from "../base/visible.js";
import { Incident, Resolution } from "../client/shapes.js";
import { resolveIncident } from "../guard/incidents/resolve.js";
import { resolveIncidents } from "../guard/incidents/resolve-many.js";
import { incidentSections } from "../notifications/sections.js";
import { incidentView } from "../notifications/views.js";
import { maskRecord } from "../redaction/record.js";
import { incidents, resolvedView } from "../server/routes/incidents.js";
import { listIncidents } from "../store/records.js";
import { addListAndShow } from "./browse.js";
import { approver, type AuthFlags, type Inbox, authenticatedCommand, withInbox } from "./inbox.js";
import { report } from "./options.js";

export function define(command: Command): void {
  addListAndShow(command, incidents, {
    statuses: Incident.shape.status.options,
    columns: ["kind", "summary"],
    sections: incidentSections,
  });
  authenticatedCommand(command, "resolve <ids...>", "close one or more incidents")
    .usage("[options] <id>... <resolution>")
    .option("--outage <id>", "every open incident of this outage, which has its first incident's id")
    .addHelpText("after", `\nResolutions:\n${MEANINGS}`)
    .action(resolve);
}

const MEANINGS = `  applied      the write took effect
  not_applied  it did not, and may be sent again
  accepted     leave things as they are`;
const MAX_LISTED = 10_000;

function resolve(words: string[], flags: AuthFlags & { outage?: string }, command: Command): Promise<void> {
  const { options } = Resolution.shape.resolution;
  const resolution = options.find((each) => each === words.at(-1));
  const [id, ...others] = words.slice(0, -1);
  if (!resolution)
    command.error(`error: the last argument must be a resolution. Allowed choices are ${options.join(", ")}.`);
  if ((id === undefined) === (flags.outage === undefined))
    command.error("error: give either incident ids or --outage.");
  return withInbox(command.optsWithGlobals(), async (inbox) => {
    const { settings, base, json } = inbox;
    const by = await approver(inbox, flags);
    if (id !== undefined && others.length === 0) {
      const incident = await resolveIncident(inbox, id, by, resolution, flags.reason);
      return report(
        incidentView(maskRecord(incident, settings.secrets), base),
        json,
        () => `${id} is resolved as ${resolution}.`,
      );
    }
    const ids = id === undefined ? await openInOutage(inbox, flags.outage) : [id, ...others];
    const result = await resolveIncidents(inbox, ids, by, resolution, flags.reason);
    const refusals = result.refused.map(({ id, message }) => `${visible(id)}: ${message}`);
    const lines = [`${result.resolved.length} of ${ids.length} are resolved as ${resolution}.`, ...refusals];
    report(resolvedView(result, settings.secrets, base), json, () => lines.join("\n"));
    if (refusals.length > 0) process.exitCode = 1;
  });
}

async function openInOutage(inbox: Inbox, outage: string | undefined): Promise<string[]> {
  const { items } = await listIncidents(inbox, { status: "open", limit: MAX_LISTED });
  const ids = items.filter((incident) => incident.outage?.id === outage).map(({ id }) => id);
  if (ids.length === 0) throw new UserError("This outage has no open incident.");
  return ids;
}
