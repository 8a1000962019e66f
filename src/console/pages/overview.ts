import { cut } from "../../base/visible.js";
import type { Action } from "../../model/receipt.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { hasTools } from "../../upstream/provider.js";
import { agentIds, agentNamed, coverageOf, toolsOf } from "../coverage.js";
import { mayHaveWritten, outcomesByBar, sum, type Total, totals, type Writes, writesSent } from "../figures.js";
import { type Content, html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { type Page, REFRESH_MS, type Visit } from "../page.js";
import { card, code, empty, heading, live, note, steps } from "../parts/blocks.js";
import { meter, outcomeChart, ranking } from "../parts/charts.js";
import { type Period, periodOf, periodTabs } from "../parts/periods.js";
import { badge, RULE, status } from "../parts/status.js";
import { number, plural, spaced } from "../parts/words.js";
import { verifiedShare } from "./agent.js";

const MAX_AGENTS = 25;

export const overviewPage: Page = async (visit) => {
  const { db } = visit;
  const period = periodOf(visit);
  const { sinceMs, barMs } = period;
  const [outcomes, writes, classes, hits, counts] = await Promise.all([
    outcomesByBar(db, sinceMs, barMs),
    writesSent(db, sinceMs),
    totals(db, "class", sinceMs),
    totals(db, "rule", sinceMs),
    Promise.all(["false_success", "repeat", "lost_reply", "run"].map((metric) => totals(db, metric, sinceMs))),
  ]);
  const errors = classes.map(({ key, count }) => ({ name: spaced(key), count }));
  const rules = hits.map(({ key, count }) => {
    const [id, then] = JSON.parse(key) as [string, Action];
    return { name: [code(id), badge(RULE[then])], count };
  });
  const quiet = empty("overview", `No calls in the last ${period.name}`, "Outcomes appear here as agents call tools.");
  const beside = html`<span class="muted">${plural(sum(outcomes), "call")} · UTC</span>`;

  const content = [
    tiles(writes, counts),
    card("Outcomes", outcomes.length > 0 ? outcomeChart(outcomes, period) : quiet, beside),
    html`<div class="thirds">
      ${card("Rules that fire most", ranking(rules) || note("No rule matched."))}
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

function tiles(writes: Writes[], [falseSuccesses = [], repeats = [], lostReplies = [], runs = []]: Total[][]): Content {
  const prevented = sum(repeats.filter(({ key }) => mayHaveWritten(key)));
  const [lost, passed] = [sum(lostReplies), sum(runs.filter(({ key }) => key === "passed"))];
  const all = [
    ["Writes verified", verifiedShare(writes) ?? "–", `of ${plural(sum(writes), "write")} sent`],
    ["False successes caught", number(sum(falseSuccesses)), "the record disagreed"],
    [
      "Double writes prevented",
      number(prevented),
      `and ${number(lost)} lost ${lost === 1 ? "reply" : "replies"} settled`,
    ],
    ["Runs passed", number(passed), `of ${number(sum(runs))} finished`],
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
    const tools = toolsOf(guard, (await agentNamed(guard, id)) ?? { id, roles: [] }).map(coverageOf);
    const [writing, checked] = [tools.filter((each) => each !== "reads"), tools.filter((each) => each === "all")];
    const coverage = `${checked.length} of ${plural(writing.length, "writing tool")} read back`;
    return html`<li>
      <a href="${withQuery(pathTo("agents", id), { period: period.key })}">
        <span><strong>${id}</strong><span class="muted">${plural(tools.length, "tool")}</span></span>
        <span
          >${writing.length > 0 ? [coverage, meter(checked.length, writing.length, "good")] : "It cannot write"}</span
        >
        <span
          >${count > 0 && `${verifiedShare(writesOf(id))} verified`}<span class="muted"
            >${plural(count, "write")}</span
          ></span
        >
      </a>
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
