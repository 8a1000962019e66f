import { cut } from "../../base/visible.js";
import type { Incident } from "../../model/incident.js";
import { getCall, listIncidents } from "../../store/records.js";
import { html } from "../html.js";
import { pathTo } from "../links.js";
import { choice, isApprover, type Page, REFRESH_MS, type Visit } from "../page.js";
import { code, empty, heading, link, live, pager, tabs } from "../parts/blocks.js";
import { type Row, rows } from "../parts/rows.js";
import { INCIDENT } from "../parts/status.js";
import { argumentsSummary, shortened } from "../parts/values.js";
import { ago, spaced } from "../parts/words.js";

const MAX_TITLE_LENGTH = 300;

export const incidentsPage: Page = async (visit) => {
  const { guard, query } = visit;
  const all = choice(query, "show", ["all"]) !== undefined;
  const { items, next } = await listIncidents(guard, { status: all ? undefined : "open", cursor: query.cursor });
  const several = !all && items.length > 1 && isApprover(visit.who);
  const none = query.cursor
    ? empty("dash", "No more incidents", "Any newer ones are on the first page.")
    : empty("check", "No open incidents", "One opens when a record disagrees with a write, or a run fails.");
  const list = rows(await Promise.all(items.map((each) => incidentRow(each, visit))), none);
  const which = tabs("Which to show", [
    { name: "Open", path: "incidents", current: !all },
    { name: "All", path: "incidents?show=all", current: all },
  ]);
  return {
    title: "Incidents",
    refreshMs: REFRESH_MS.usual,
    body: [
      heading("Incidents", which),
      live("list", [list, pager("incidents", query, next), several && link("incidents/resolve", "Resolve several")]),
    ],
  };
};

/** A summary's first sentence says what happened, and the rest how. */
export function splitSummary({ summary }: Incident): [string, string] {
  const [, what = summary, how = ""] = /^(.*?)\. (.*)$/s.exec(summary) ?? [];
  return [cut(what, MAX_TITLE_LENGTH), cut(how, 2 * MAX_TITLE_LENGTH)];
}

/** What tells two incidents of one tool apart: the record, and the call's arguments. */
export async function subjectOf({ guard }: Visit, incident: Incident): Promise<string> {
  if (incident.call === undefined || (incident.calls?.length ?? 1) > 1) return "";
  const call = await getCall(guard, incident.call);
  const record = incident.findings[0]?.record ?? call?.evidence.find((each) => each.record)?.record;
  return [record && shortened(record), call && argumentsSummary(call.args)].filter(Boolean).join(" · ");
}

async function incidentRow(incident: Incident, visit: Visit): Promise<Row> {
  const { id, kind, agent, resolution, createdAt } = incident;
  const [what, how] = splitSummary(incident);
  const subject = await subjectOf(visit, incident);
  return {
    path: pathTo("incidents", id),
    status: resolution ? { label: spaced(resolution), tone: "plain", icon: "check" } : INCIDENT[kind],
    title: what,
    about: [[subject && [code(subject), html`<br />`], how]],
    beside: agent,
    when: ago(createdAt, visit.nowMs),
  };
}
