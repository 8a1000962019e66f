import { parseDuration } from "../../base/duration.js";
import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import { OUTCOMES } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import { listCalls, listRuns, type Paging } from "../../store/records.js";
import { RUN_OUTCOMES, runOutcome } from "../../store/runs.js";
import { namesInCalls } from "../figures.js";
import { type Content, type Html, html } from "../html.js";
import { pathTo, type Query } from "../links.js";
import { choice, type Page, REFRESH_MS, type View, type Visit } from "../page.js";
import { code, empty, heading, hidden, link, live, pager } from "../parts/blocks.js";
import { REPEAT } from "../parts/calls.js";
import { type Row, rows } from "../parts/rows.js";
import { RUN, statusOf } from "../parts/status.js";
import { argumentsSummary, shortened } from "../parts/values.js";
import { ago, plural } from "../parts/words.js";
import { runTitle } from "./run.js";

const PERIODS: Record<string, string> = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

export const callsPage: Page = async (visit) => {
  const { guard, query, nowMs } = visit;
  const { agent, tool, run } = query;
  const outcome = choice(query, "outcome", OUTCOMES);
  const { items, next } = await listCalls(guard, { agent, tool, run, outcome, ...pagingOf(visit) });
  const filters = [
    select(query, "agent", "Agent", await namesInCalls(guard.store.db, "agent")),
    select(query, "tool", "Tool", await namesInCalls(guard.store.db, "tool")),
    select(query, "outcome", "Outcome", OUTCOMES),
    run && hidden("run", run),
  ];
  const within = run && html`<p class="muted">In the run ${link(pathTo("runs", run), code(run))}</p>`;
  const list = items.map((call) => callRow(call, nowMs));
  return historyView("Calls", query, { filters, list, next, within });
};

export const runsPage: Page = async (visit) => {
  const { guard, query, nowMs } = visit;
  const outcome = choice(query, "outcome", RUN_OUTCOMES);
  const { items, next } = await listRuns(guard, { agent: query.agent, outcome, ...pagingOf(visit) });
  const filters = [
    select(query, "agent", "Agent", await namesInCalls(guard.store.db, "agent")),
    select(query, "outcome", "Outcome", RUN_OUTCOMES),
  ];
  return historyView("Runs", query, { filters, list: items.map((run) => runRow(run, nowMs)), next });
};

function pagingOf({ query, nowMs }: Visit): Paging {
  const periodMs = parseDuration(choice(query, "period", Object.keys(PERIODS)) ?? "");
  const untilMs = query.before === undefined ? undefined : Date.parse(`${query.before}Z`);
  if (untilMs !== undefined && !(/^[12]\d{3}-\d\d-\d\dT[\d:]+$/.test(query.before ?? "") && untilMs >= 0))
    throw new Refusal("invalid", '"before" must be a time in UTC, such as 2025-10-01T13:00.');
  return { cursor: query.cursor, untilMs, sinceMs: periodMs && (untilMs ?? nowMs) - periodMs };
}

function select(query: Query, name: string, label: string, values: readonly string[], labels: Query = {}): Html {
  const chosen = query[name];
  const options = [...new Set(chosen === undefined ? values : [...values, chosen])].map(
    (each) => html`<option value="${each}" ${each === chosen && html`selected`}>${labels[each] ?? each}</option>`,
  );
  return html`<label
    >${label}<select name="${name}">
      <option value="">Any</option>
      ${options}
    </select></label
  >`;
}

type Listing = { filters: Content; list: Row[]; next: string | undefined; within?: Content };

function historyView(title: "Calls" | "Runs", query: Query, { filters, list, next, within }: Listing): View {
  const path = title.toLowerCase();
  const filtered = Object.keys(query).some((name) => name !== "cursor");
  const none = filtered
    ? empty("dash", `No ${path} match`, link(path, "Clear the filters"))
    : empty("calls", `No ${path} yet`, html`They appear here once an agent calls a tool through ${code("/mcp")}.`);
  const form = html`<form class="filters" action="${path}" aria-label="Filters">
    ${filters}${select(query, "period", "Time", Object.keys(PERIODS), PERIODS)}
    <label>Before (UTC)<input type="datetime-local" name="before" value="${query.before}" /></label>
    <button>Filter</button>
  </form>`;
  return {
    title,
    refreshMs: query.cursor === undefined && REFRESH_MS.slow,
    body: [
      heading(title, filtered && link(path, "Clear the filters")),
      within,
      form,
      live("list", [rows(list, none), pager(path, query, next)]),
    ],
  };
}

function callRow(call: Call, nowMs: number): Row {
  return {
    path: pathTo("calls", call.id),
    status: statusOf(call),
    title: [code(call.tool), call.repeatOf && REPEAT],
    about: [html`<span class="gist">${argumentsSummary(call.args)}</span>`],
    beside: call.agent.id,
    when: ago(call.createdAt, nowMs),
  };
}

function runRow(run: Run, nowMs: number): Row {
  const { id, openedBy, verdict, createdAt } = run;
  return {
    path: pathTo("runs", id),
    status: RUN[runOutcome(run)],
    title: runTitle(run),
    about: [
      shortened(
        verdict?.findings[0]?.message ?? (openedBy === null ? "calls without a run token" : `opened by ${openedBy}`),
      ),
    ],
    beside: verdict && plural(verdict.calls, "call"),
    when: ago(createdAt, nowMs),
  };
}
