import { IncidentFilter } from "../../client/filters.js";
import { Incident, Resolution, Resolutions, ResolvedIncidents } from "../../client/shapes.js";
import { callsDigest } from "../../guard/incidents/resolve.js";
import type { ManyResolved } from "../../guard/incidents/resolve-many.js";
import type * as records from "../../model/incident.js";
import { READERS } from "../../model/receipt.js";
import { incidentView } from "../../notifications/views.js";
import { maskRecord } from "../../redaction/record.js";
import { listIncidents, getIncident, type StoreSource } from "../../store/records.js";
import { type Collection, readingRoutes } from "./reading.js";
import { route } from "./route.js";

export const incidents: Collection<records.Incident, Incident, IncidentFilter, StoreSource> = {
  noun: "incident",
  shape: Incident,
  filter: IncidentFilter,
  list: listIncidents,
  show: getIncident,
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
      incidentView(
        maskRecord(
          await guard.resolve(id, by, body.resolution, body.reason, body.calls && callsDigest(body)),
          guard.settings.secrets,
        ),
        base,
      ),
  }),
  route({
    name: "resolveMany",
    method: "POST",
    path: "/v1/incidents/resolve",
    summary: "Resolve several incidents. Each is resolved or refused by itself",
    roles: ["approver"],
    body: Resolutions,
    reply: ResolvedIncidents,
    handle: async ({ guard, by, body, base }) =>
      resolvedView(await guard.resolveMany(body.ids, by, body.resolution, body.reason), guard.settings.secrets, base),
  }),
];

export function resolvedView(
  { resolved, refused }: ManyResolved,
  secrets: readonly string[],
  base: string,
): ResolvedIncidents {
  return { resolved: resolved.map((incident) => incidentView(maskRecord(incident, secrets), base)), refused };
}
