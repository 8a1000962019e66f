import { incidentView } from "../../approval/views.js";
import { READERS } from "../../base/receipt.js";
import { IncidentFilter } from "../../client/filters.js";
import { Incident, Resolution } from "../../client/shapes.js";
import { listIncidents, showIncident } from "../../store/queries.js";
import type * as records from "../../store/records.js";
import { type Collection, readingRoutes } from "./reading.js";
import { route } from "./route.js";

export const incidents: Collection<records.Incident, Incident, IncidentFilter> = {
  noun: "incident",
  shape: Incident,
  filter: IncidentFilter,
  list: listIncidents,
  show: showIncident,
  view: incidentView,
};

export const incidentRoutes = [
  ...readingRoutes(incidents, READERS),
  route({
    name: "resolve",
    method: "POST",
    path: "/v1/incidents/:id/resolve",
    summary: "Resolve an incident",
    roles: ["approver"],
    body: Resolution,
    reply: Incident,
    conflict: "It is already resolved.",
    handle: async ({ guard, id, by, body, base }) =>
      incidentView(await guard.resolve(id, by, body.resolution, body.reason), base),
  }),
];
