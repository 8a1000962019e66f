import { Argument, type Command } from "commander";
import { incidentSections } from "../approval/sections.js";
import { incidentView } from "../approval/views.js";
import { formatDuration } from "../base/duration.js";
import { Incident, Resolution } from "../client/shapes.js";
import { resolveIncident } from "../guard/resolve.js";
import { found, viewPage } from "../server/routes/reading.js";
import { listIncidents, showIncident } from "../store/queries.js";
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
  listCommand(command, "list incidents (the default)", Incident.shape.status.options).action(list);
  subcommand(command, "show <id>", "show all of an incident").action(show);
  const meanings = "the write took effect; it did not, and may be sent again; or leave things as they are";
  signedCommand(command, "resolve <id>", "close an incident")
    .addArgument(new Argument("<resolution>", meanings).choices(Resolution.shape.resolution.options))
    .action(resolve);
}

function list(flags: ListFlags): Promise<void> {
  return withInbox(flags, async ({ store, base }) => {
    const page = viewPage(await listIncidents(store.db, filterOf(flags)), incidentView, base);
    const columns: Record<string, (incident: Incident) => string> = {
      ID: ({ id }) => id,
      STATUS: ({ status }) => status,
      AGE: ({ created_at }) => formatDuration(store.now() - Date.parse(created_at)),
      KIND: ({ kind }) => kind,
      SUMMARY: ({ summary }) => summary,
    };
    const none = flags.status === "all" ? "No incidents." : `No ${flags.status} incidents.`;
    report(page, flags.json, () => pageText(page, columns, none));
  });
}

function show(id: string, flags: Flags): Promise<void> {
  return withInbox(flags, async ({ store, base }) => {
    const incident = incidentView(found(await showIncident(store.db, id), "incident"), base);
    report(incident, flags.json, () => sectionsText(`${id} is ${incident.status}`, incidentSections(incident)));
  });
}

function resolve(id: string, resolution: Resolution["resolution"], flags: SignedFlags): Promise<void> {
  return withInbox(flags, async (inbox) => {
    const incident = await resolveIncident(inbox, id, await approver(inbox, flags), resolution, flags.reason);
    report(incidentView(incident, inbox.base), flags.json, () => `${id} is resolved as ${resolution}.`);
  });
}
