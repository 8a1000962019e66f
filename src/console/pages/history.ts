import { parseDuration } from "../../base/duration.js";
import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import { OUTCOMES } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import type { Paging } from "../../store/records.js";
import { RUN_OUTCOMES, runOutcome } from "../../store/runs.js";
import { type Found, searchCalls, searchRuns } from "../../store/search/search.js";
import { CALL_KINDS, parseRuleKey, type Tag } from "../../store/search/tags.js";
import { namesInCalls } from "../figures.js";
import { type Content, html } from "../html.js";
import { pathTo, type Query, withQuery } from "../links.js";
import { choice, type Page, REFRESH_MS, type View, type Visit } from "../page.js";
import { code, dotted, empty, heading, hidden, link, live, pager } from "../parts/blocks.js";
import { REPEAT } from "../parts/calls.js";
import { filterForm, searchField, select, STILL_INDEXING } from "../parts/filters.js";
import { periodNamed } from "../parts/periods.js";
import { type Row, rows } from "../parts/rows.js";
import { RUN, statusOf } from "../parts/status.js";
import { argumentsSummary, shortened } from "../parts/values.js";
import { ago, plural, spaced } from "../parts/words.js";
import { runTitle } from "./run.js";

const PERIODS: Record<string, string> = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

const KINDS: Record<(typeof CALL_KINDS)[number], string> = {
  sent: "Writes that were sent",
  false_success: "False successes",
  prevented: "Double writes that were prevented",
  lost_reply: "Lost replies that were settled",
};

/** Filters that the form has no field for, since only a link sets them, and how each is worded. */
const LINKED: Record<string, (value: string) => Content> = {
  run: (run) => html`In the run ${link(pathTo("runs", run), code(run))}`,
  kind: (kind) => KINDS[kind as keyof typeof KINDS],
  error: (error) => `The upstream's error was ${spaced(error)}`,
  rule: (key) => html`The rule ${code(parseRuleKey(key).id)} matched`,
  shadow: (key) => html`The shadow rule ${code(parseRuleKey(key).id)} would have applied`,
};

export const callsPage: Page = async (visit) => {
  const { guard, query } = visit;
  const { q, agent, tool, run, error, rule, shadow } = query;
  const outcome = choice(query, "outcome", OUTCOMES);
  const tags = Object.entries({ kind: choice(query, "kind", CALL_KINDS), error, rule, shadow }).filter(
    (tag): tag is Tag => tag[1] !== undefined,
  );
  const found = await searchCalls(guard, { q, tags, agent, tool, run, outcome, ...pagingOf(visit) });
  const linked = Object.entries(LINKED).flatMap(([name, words]) => {
    const value = query[name];
    return value === undefined ? [] : { field: hidden(name, value), words: words(value) };
  });
  const filters = [
    searchField(query, "An id or a value in the arguments, the result or a record"),
    select(query, "agent", "Agent", await namesInCalls(guard.store.db, "agent")),
    select(query, "tool", "Tool", await namesInCalls(guard.store.db, "tool")),
    select(query, "outcome", "Outcome", OUTCOMES),
    linked.map(({ field }) => field),
  ];
  const within = [
    ...linked.map(({ words }) => words),
    q && link(withQuery("runs", { q }), "Search the runs' subjects"),
  ];
  return historyView("Calls", query, found, { filters, list: found.items.map((call) => callRow(call, visit)), within });
};

export const runsPage: Page = async (visit) => {
  const { guard, query } = visit;
  const { q, agent } = query;
  const [outcome, state] = [choice(query, "outcome", RUN_OUTCOMES), choice(query, "state", ["finished"])];
  const found = await searchRuns(guard, { q, agent, outcome, state, ...pagingOf(visit) });
  const filters = [
    searchField(query, "A value in the run's subject"),
    select(query, "agent", "Agent", await namesInCalls(guard.store.db, "agent")),
    select(query, "outcome", "Outcome", RUN_OUTCOMES),
    state && hidden("state", state),
  ];
  const within = [state && "Runs that have finished", q && link(withQuery("calls", { q }), "Search the calls")];
  return historyView("Runs", query, found, { filters, list: found.items.map((run) => runRow(run, visit)), within });
};

function pagingOf({ query, nowMs }: Visit): Paging {
  const period = choice(query, "period", ["1h", "24h", "7d", "30d"]);
  const untilMs = query.before === undefined ? undefined : Date.parse(`${query.before}Z`);
  if (untilMs !== undefined && !(/^[12]\d{3}-\d\d-\d\dT[\d:]+$/.test(query.before ?? "") && untilMs >= 0))
    throw new Refusal("invalid", '"before" must be a time in UTC, such as 2025-10-01T13:00.');
  // The overview's periods begin where its chart does, so that its figures and these lists agree.
  const sinceMs =
    period !== "1h" && untilMs === undefined
      ? period && periodNamed(period, nowMs).sinceMs
      : period && (untilMs ?? nowMs) - (parseDuration(period) ?? 0);
  return { cursor: query.cursor, untilMs, sinceMs };
}

type Listing = { filters: Content; list: Row[]; within: Content[] };

function historyView(
  title: "Calls" | "Runs",
  query: Query,
  { next, incomplete }: Found<unknown>,
  { filters, list, within }: Listing,
): View {
  const path = title.toLowerCase();
  const filtered = Object.keys(query).some((name) => name !== "cursor");
  const none = next
    ? empty("dash", "None so far", `Older ${path} may match.`)
    : filtered
      ? empty("dash", `No ${path} match`, link(path, "Clear the filters"))
      : empty("calls", `No ${path} yet`, html`They appear here once an agent calls a tool through ${code("/mcp")}.`);
  return {
    title,
    refreshMs: query.cursor === undefined && REFRESH_MS.slow,
    body: [
      heading(title, filtered && link(path, "Clear the filters")),
      filterForm(path, [
        filters,
        select(query, "period", "Time", Object.keys(PERIODS), PERIODS),
        html`<label>Before (UTC)<input type="datetime-local" name="before" value="${query.before}" /></label>`,
      ]),
      within.some(Boolean) && html`<p class="muted">${dotted(within)}</p>`,
      live("list", [incomplete && STILL_INDEXING, rows(list, none), pager(path, query, next)]),
    ],
  };
}

// A row's address carries the list's filters, so that the page behind it can lead back to them.

function callRow(call: Call, { query, nowMs }: Visit): Row {
  return {
    path: withQuery(pathTo("calls", call.id), query),
    status: statusOf(call),
    title: [code(call.tool), call.repeatOf && REPEAT],
    about: [html`<span class="gist">${argumentsSummary(call.args)}</span>`],
    beside: call.agent.id,
    when: ago(call.createdAt, nowMs),
  };
}

function runRow(run: Run, { query, nowMs }: Visit): Row {
  const { id, openedBy, verdict, createdAt } = run;
  return {
    path: withQuery(pathTo("runs", id), { ...query, cursor: undefined }),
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
