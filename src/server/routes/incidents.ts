import { incidentView } from "../../approval/views.js";
import { IncidentFilter } from "../../client/filters.js";
import { Incident, Resolution } from "../../client/shapes.js";
import { listIncidents, showIncident } from "../../store/queries.js";
import { found, pageOf, READERS, storeFilter, viewPage } from "./reading.js";
import { route } from "./route.js";

export const incidentRoutes = [
  route({
    name: "listIncidents",
    method: "GET",
    path: "/v1/incidents",
    summary: "List incidents",
    roles: READERS,
    query: IncidentFilter,
    reply: pageOf(Incident),
    handle: async ({ guard, query, base }) =>
      viewPage(await listIncidents(guard.store.db, storeFilter(query)), incidentView, base),
  }),
  route({
    name: "getIncident",
    method: "GET",
    path: "/v1/incidents/:id",
    summary: "Show an incident",
    roles: READERS,
    reply: Incident,
    handle: async ({ guard, id, base }) =>
      incidentView(found(await showIncident(guard.store.db, id), "incident"), base),
  }),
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
