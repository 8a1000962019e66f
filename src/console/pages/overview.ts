import { cut } from "../../base/visible.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { catchUp } from "../../store/search/indexer.js";
import { parseRuleKey } from "../../store/search/tags.js";
import { hasTools } from "../../upstream/provider.js";
import { agentIds, agentNamed, toolsOf, unlistedUpstreams } from "../coverage.js";
import { outcomesByBar, sum, type Total, totals, type Writes, writesSent } from "../figures.js";
import { type Content, html } from "../html.js";
import { pathTo, type Query, withQuery } from "../links.js";
import { type Page, REFRESH_MS, type Visit } from "../page.js";
import { card, code, empty, heading, link, live, note, steps } from "../parts/blocks.js";
import { meter, outcomeChart, ranking } from "../parts/charts.js";
import { STILL_INDEXING } from "../parts/filters.js";
import { type Period, periodOf, periodTabs } from "../parts/periods.js";
import { lookOf } from "../parts/rules.js";
import { badge, status } from "../parts/status.js";
import { number, plural, spaced } from "../parts/words.js";
import { verifiedShare } from "./agent.js";

const MAX_AGENTS = 25;

/** The address of the calls that a figure counts. */
const callsIn = ({ key }: Period, filters: Query): string => withQuery("calls", { ...filters, period: key });

export const overviewPage: Page = async (visit) => {
  const { db, guard } = visit;
  const period = periodOf(visit);
  const { sinceMs, barMs } = period;
  const indexed = await catchUp(guard);
  const [outcomes, writes, [kinds = [], runs = [], classes = [], hits = [], shadowHits = []]] = await Promise.all([
    outcomesByBar(db, sinceMs, barMs),
    writesSent(db, sinceMs),
    Promise.all(["kind", "run", "error", "rule", "shadow"].map((metric) => totals(db, metric, sinceMs))),
  ]);
  const errors = classes.map(({ key, count }) => ({ name: spaced(key), count, path: callsIn(period, { error: key }) }));
  const rules = (all: Total[], metric: "rule" | "shadow") =>
    all.map(({ key, count }) => {
      const { id, then } = parseRuleKey(key);
      const name = [code(id), " ", badge(lookOf(then, metric === "shadow"))];
      return { name, count, path: callsIn(period, { [metric]: key }) };
    });
  const quiet = empty("overview", `No calls in the last ${period.name}`, "Outcomes appear here as agents call tools.");
  const beside = html`<span class="muted">${link(callsIn(period, {}), plural(sum(outcomes), "call"))} · UTC</span>`;

  const content = [
    !indexed && STILL_INDEXING,
    tiles(period, writes, kinds, runs),
    card("Outcomes", sum(outcomes) > 0 ? outcomeChart(outcomes, period) : quiet, beside),
    card("What shadow rules would have stopped", ranking(rules(shadowHits, "shadow"), Infinity)),
    html`<div class="thirds">
      ${card("Rules that fire most", ranking(rules(hits, "rule")) || note("No rule matched."))}
      ${card("Errors by class", ranking(errors) || note("No upstream gave an error."))}
      ${card("Upstreams", upstreams(visit))}
    </div>`,
    card("Agents", await agents(visit, period, writes)),
  ];
  return {
    title: "Overview",
    refreshMs: REFRESH_MS.slow,
    body: [heading("Overview", periodTabs("", period)), live("figures", content)],
  };
};

function tiles(period: Period, writes: Writes[], kinds: Total[], runs: Total[]): Content {
  const countOf = (all: Total[], wanted: string): number => sum(all.filter(({ key }) => key === wanted));
  const ofKind = (kind: string, words = number): Content =>
    link(callsIn(period, { kind }), words(countOf(kinds, kind)));
  const ofRuns = (filters: Query, text: string): Content =>
    link(withQuery("runs", { ...filters, period: period.key }), text);
  const verified = sum(writes.filter(({ outcome }) => outcome === "verified"));
  const verifiedPath = callsIn(period, { kind: "sent", outcome: "verified" });
  const all: [name: string, figure: Content, detail: Content][] = [
    [
      "Writes verified",
      verifiedShare(writes) ?? "–",
      [
        link(verifiedPath, `${number(verified)} verified`),
        " of ",
        ofKind("sent", (count) => `${plural(count, "write")} sent`),
      ],
    ],
    ["False successes caught", ofKind("false_success"), "the record disagreed"],
    [
      "Double writes prevented",
      ofKind("prevented"),
      ["and ", ofKind("lost_reply", (count) => `${number(count)} lost ${count === 1 ? "reply" : "replies"} settled`)],
    ],
    [
      "Runs passed",
      ofRuns({ outcome: "passed" }, number(countOf(runs, "passed"))),
      ["of ", ofRuns({ state: "finished" }, `${number(sum(runs))} finished`)],
    ],
  ];
  const items = all.map(
    ([name, figure, detail]) =>
      html`<div class="card">
        <dt>${name}</dt>
        <dd><b>${figure}</b><span>${detail}</span></dd>
      </div>`,
  );
  return html`<dl class="tiles">${items}</dl>`;
}

function upstreams({ guard }: Visit): Content {
  const all = [...guard.upstreams.values()].map((upstream) => {
    const [health, { name, connection }] = [upstream.health(), upstream];
    const look = health.up ? status("up", "good", "check") : status("out", "bad", "alert");
    const offers = hasTools(connection) ? plural(connection.tools().length, "tool") : "lookups only";
    const detail = health.up ? offers : cut(maskSecrets(health.reason, guard.settings.secrets), 300);
    return { look, title: name, detail, beside: look.label };
  });
  const perUser = guard.upstreams.perUser
    .filter(({ kind }) => kind === "remote")
    .map(({ name }) => ({
      look: status("per user", "plain", "plug"),
      title: name,
      detail: "each user has their own session",
    }));
  return steps([...all, ...perUser], "listing");
}

async function agents({ guard }: Visit, period: Period, writes: Writes[]): Promise<Content> {
  const writesOf = (id: string): Writes[] => writes.filter(({ agent }) => agent === id);
  const ids = (await agentIds(guard)).map((id) => ({ id, count: sum(writesOf(id)) })).sort((a, b) => b.count - a.count);
  const items = ids.slice(0, MAX_AGENTS).map(async ({ id, count }) => {
    const agent = (await agentNamed(guard, id)) ?? { id, roles: [] };
    const tools = toolsOf(guard, agent).map((each) => each.coverage);
    const writing = tools.filter((each) => each !== "reads" && each !== "denied").length;
    const checked = tools.filter((each) => each === "all").length;
    const known = unlistedUpstreams(guard, agent).length === 0;
    const coverage = [`${checked} of ${plural(writing, "writing tool")} read back`, meter(checked, writing, "good")];
    const page = withQuery(pathTo("agents", id), { period: period.key });
    return html`<li>
      <span
        >${link(page, html`<strong>${id}</strong>`)}<span class="muted"
          >${known && plural(tools.length, "tool")}</span
        ></span
      >
      <span>${known ? (writing > 0 ? coverage : "It cannot write") : "Not all of its tools are known"}</span>
      <span
        >${count > 0 && `${verifiedShare(writesOf(id))} verified`}<span class="muted"
          >${link(callsIn(period, { agent: id, kind: "sent" }), plural(count, "write"))}</span
        ></span
      >
    </li>`;
  });
  if (items.length === 0) return note("No agent has called yet.");
  return [
    html`<ul class="agents">
      ${await Promise.all(items)}
    </ul>`,
    ids.length > MAX_AGENTS && note(`These are the ${MAX_AGENTS} that wrote most.`),
  ];
}
