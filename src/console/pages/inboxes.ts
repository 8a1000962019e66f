import { cut } from "../../base/visible.js";
import { whyIneligible } from "../../guard/approvals/quorum.js";
import type { Approval } from "../../model/approval.js";
import type { Incident } from "../../model/incident.js";
import { listApprovals, listIncidents } from "../../store/records.js";
import type { Html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { choice, isApprover, type Page, REFRESH_MS, type Visit } from "../page.js";
import { code, empty, heading, link, live, pager, tabs } from "../parts/blocks.js";
import { type Row, rows } from "../parts/rows.js";
import { APPROVAL, INCIDENT } from "../parts/status.js";
import { shortened } from "../parts/values.js";
import { ago, left, spaced } from "../parts/words.js";

const MAX_TITLE_LENGTH = 300;

function showsAll({ query }: Visit): boolean {
  return choice(query, "show", ["all"]) !== undefined;
}

function inboxTabs(path: string, first: string, all: boolean): Html {
  return tabs("Which to show", [
    { name: first, path, current: !all },
    { name: "All", path: withQuery(path, { show: "all" }), current: all },
  ]);
}

export const approvalsPage: Page = async (visit) => {
  const { guard, query } = visit;
  const all = showsAll(visit);
  // Oldest first, so that a new hold never shifts a row that someone is about to click.
  const filter = all ? {} : { status: "pending", oldestFirst: true };
  const { items, next } = await listApprovals(guard, { ...filter, cursor: query.cursor });
  const none = empty("check", "Nothing is waiting", "When a call needs a person, it appears here by itself.");
  const list = rows(
    items.map((each) => approvalRow(each, visit)),
    none,
  );
  return {
    title: "Approvals",
    refreshMs: REFRESH_MS.usual,
    body: [
      heading("Approvals", inboxTabs("approvals", "Waiting", all)),
      live("list", [list, pager("approvals", query, next, all ? "Older" : "Newer")]),
    ],
  };
};

function approvalRow(approval: Approval, { who, nowMs }: Visit): Row {
  const { id, status, summary, agent, tool, votes, requirements, createdAt, expiresAt } = approval;
  const pending = status === "pending";
  const quorum = Math.max(...requirements.map((each) => each.quorum));
  const voters = votes.map(({ by }) => by);
  const standing = voters.includes(who.id)
    ? "you approved"
    : whyIneligible(approval, who)
      ? "for others to decide"
      : quorum > 1 && `takes ${quorum} people`;
  return {
    path: pathTo("approvals", id),
    status: APPROVAL[status],
    title: cut(summary, MAX_TITLE_LENGTH),
    about: [agent, code(tool), pending && shortened(requirements[0]?.message ?? "")],
    beside: pending ? standing : voters.length > 0 && `by ${voters.join(", ")}`,
    when: pending ? left(expiresAt, nowMs) : ago(createdAt, nowMs),
  };
}

export const incidentsPage: Page = async (visit) => {
  const { guard, query, nowMs } = visit;
  const all = showsAll(visit);
  const { items, next } = await listIncidents(guard, { status: all ? undefined : "open", cursor: query.cursor });
  const several = !all && items.length > 1 && isApprover(visit.who);
  const none = empty("check", "No open incidents", "One opens when a record disagrees with a write, or a run fails.");
  const list = rows(
    items.map((each) => incidentRow(each, nowMs)),
    none,
  );
  return {
    title: "Incidents",
    refreshMs: REFRESH_MS.usual,
    body: [
      heading("Incidents", inboxTabs("incidents", "Open", all)),
      live("list", [list, pager("incidents", query, next), several && link("incidents/resolve", "Resolve several")]),
    ],
  };
};

/** A summary's first sentence says what happened, and the rest how. */
export function splitSummary({ summary }: Incident): [string, string] {
  const [, what = summary, how = ""] = /^(.*?)\. (.*)$/s.exec(summary) ?? [];
  return [cut(what, MAX_TITLE_LENGTH), cut(how, 2 * MAX_TITLE_LENGTH)];
}

function incidentRow(incident: Incident, nowMs: number): Row {
  const { id, kind, agent, resolution, createdAt } = incident;
  const [what, how] = splitSummary(incident);
  return {
    path: pathTo("incidents", id),
    status: resolution ? { label: spaced(resolution), tone: "plain", icon: "check" } : INCIDENT[kind],
    title: what,
    about: [how],
    beside: agent,
    when: ago(createdAt, nowMs),
  };
}
