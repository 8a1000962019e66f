import { instant } from "../../base/clock.js";
import type { Outcome } from "../../model/receipt.js";
import { HOUR_MS } from "../../store/transaction.js";
import { sum, type Total } from "../figures.js";
import { type Content, type Html, html } from "../html.js";
import { withQuery } from "../links.js";
import type { Period } from "./periods.js";
import { OUTCOME } from "./status.js";
import { exactly, number } from "./words.js";

// Sizes are SVG attributes, because the Content-Security-Policy allows no inline style.

/** From the bottom of a bar to its top. */
const STACKED: Outcome[] = [
  "ok",
  "verified",
  "unverified",
  "held",
  "deferred",
  "denied",
  "rejected",
  "failed",
  "unknown",
  "mismatch",
];

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });
const DAY = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

const share = (part: number, whole: number): string => `${((part / whole) * 100).toFixed(2)}%`;

/** A round, even number that is at least `count`. */
function axisMax(count: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(count, 1)));
  return ([2, 4, 6, 8].find((step) => step * unit >= count) ?? 10) * unit;
}

export function outcomeChart(counts: readonly (Total & { bar: number })[], period: Period): Html {
  const { bars, barMs, sinceMs } = period;
  const buckets = Array.from({ length: bars }, (): Total[] => []);
  for (const each of counts) buckets[each.bar]?.push(each);
  const top = axisMax(Math.max(...buckets.map(sum)));
  const countOf = (all: readonly Total[], outcome: Outcome): number => sum(all.filter(({ key }) => key === outcome));

  const columns = buckets.map((bucket, index) => {
    const present = STACKED.map((outcome) => ({ outcome, count: countOf(bucket, outcome) })).filter(
      ({ count }) => count,
    );
    const words = present.map(({ outcome, count }) => `${number(count)} ${outcome}`).join(", ") || "no calls";
    const pieces = present.map(({ outcome, count }, place) => {
      const y = share(top - sum(present.slice(0, place + 1)), top);
      return html`<rect class="fill-${outcome}" y="${y}" width="100%" height="${share(count, top)}" />`;
    });
    return html`<div title="From ${exactly(sinceMs + index * barMs)}: ${words}"><svg>${pieces}</svg></div>`;
  });
  const ticks = Array.from({ length: period.ticks }, (_, index) => {
    const atMs = sinceMs + (index * bars * barMs) / period.ticks;
    return html`<span>${barMs === HOUR_MS ? instant(atMs).slice(11, 16) : DAY.format(atMs)}</span>`;
  });
  const legend = STACKED.map(
    (outcome) =>
      html`<li>
        <a href="${withQuery("calls", { outcome, period: period.key })}"
          ><i class="fill-${outcome}"></i>${OUTCOME[outcome].label} <b>${number(countOf(counts, outcome))}</b></a
        >
      </li>`,
  );
  return html`<div class="chart" role="img" aria-label="Calls by outcome over ${period.name}. The totals follow.">
      <div class="scale">${[top, top / 2, 0].map((each) => html`<span>${COMPACT.format(each)}</span>`)}</div>
      <div class="bars">${columns}</div>
      <div class="ticks">${ticks}</div>
    </div>
    <ul class="legend">
      ${legend}
    </ul>`;
}

export function meter(part: number, whole: number, tone: "good" | "plain" = "plain"): Html {
  return html`<svg class="meter ${tone}" aria-hidden="true">
    <rect width="${share(part, whole || 1)}" height="100%" rx="2" />
  </svg>`;
}

/** The largest few, each with a bar against the first. */
export function ranking(all: readonly { name: Content; count: number; path: string }[], most = 6): Content {
  const items = all.slice(0, most).map(
    ({ name, count, path }) =>
      html`<li>
        <a href="${path}"><span>${name}</span> <b>${number(count)}</b>${meter(count, all[0]?.count ?? 0)}</a>
      </li>`,
  );
  return (
    all.length > 0 &&
    html`<ol class="ranking">
      ${items}
    </ol>`
  );
}
