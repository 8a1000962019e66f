import { createHash } from "node:crypto";
import { formatDuration } from "../base/duration.js";
import { escapeMarkup } from "../base/markup.js";
import { visible, visibleJson, visibleLines } from "../base/visible.js";
import { STYLE } from "./page-style.js";
import { ARM_TITLES, armsOf, dollars, FAILURE_TITLES, percent, reasonsOf, type Report, sectionsOf } from "./report.js";
import { type AttemptResult, FAULT_KINDS, type Step } from "./results.js";

const line = (text: string): string => escapeMarkup(visible(text));
const block = (text: string): string => `<pre>${escapeMarkup(visibleLines(text.trimEnd()))}</pre>`;
const each = <T>(items: readonly T[], draw: (item: T, index: number) => string): string => items.map(draw).join("");
const words = (name: string): string => name.replaceAll("_", " ");

/** One file with no script: a cell of the grid is a link, and its attempt shows while it is the target. */
export function reportPage(report: Report): string {
  const styleHash = createHash("sha256").update(STYLE).digest("base64");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'">
<title>Readback trial: ${line(report.trial)}</title>
<style>${STYLE}</style>
<main>
<h1>Readback trial <span>${line(report.trial)}</span></h1>
<p class="muted">${conditions(report)}</p>
${report.note === null ? "" : `<p class="note">${line(report.note)}</p>`}
<h2 id="grid">Attempts</h2>
<p class="muted">Choose one to see its calls.</p>
${each(report.tasks, ({ id }) => grid(report, id))}
${figures(report)}
${each(report.attempts, attemptPanel)}
</main>
</html>
`;
}

function conditions({ tasks, total, faults }: Report): string {
  const rates =
    faults && FAULT_KINDS.filter((kind) => faults[kind] > 0).map((kind) => `${percent(faults[kind])} ${words(kind)}`);
  const injected = rates?.length ? `Faults (seed ${faults?.seed}): ${rates.join(", ")}.` : "No faults injected.";
  return `Attempts per task: ${total / tasks.length}. ${injected}`;
}

function figures(report: Report): string {
  const heads = each(armsOf(report), ({ arm }) => `<th scope="col">${ARM_TITLES[arm]}</th>`);
  const bodies = each(sectionsOf(report), ({ title, rows }) => {
    const lines = each(rows, ({ label, cells }) => {
      const data = each(cells, ([figure, remark = ""]) => `<td><b>${figure}</b> <small>${remark}</small></td>`);
      return `<tr><th scope="row">${label}</th>${data}</tr>\n`;
    });
    return `<tbody><tr class="head"><th scope="col">${title}</th>${heads}</tr>\n${lines}</tbody>`;
  });
  return `<table>${bodies}</table>`;
}

const verdictOf = ({ failure }: AttemptResult): string => (failure ? FAILURE_TITLES[failure.kind] : "Passed");

function grid(report: Report, task: string): string {
  const rows = each(armsOf(report), ({ arm, score }) => {
    const cells = each(report.attempts, (one, index) => {
      if (one.arm !== arm || one.task !== task) return "";
      const label = `Attempt ${one.attempt}: ${verdictOf(one)}`;
      const [look, mark] = one.passed ? ["pass", "✓"] : ["fail", "✕"];
      return `<a href="#attempt-${index}" class="${look}" title="${label}" aria-label="${label}">${mark}</a>`;
    });
    const count = score.tasks.find(({ id }) => id === task);
    return `<div class="row"><span>${ARM_TITLES[arm]}</span><b>${count?.passed}/${count?.total}</b><div class="cells">${cells}</div></div>`;
  });
  return `<section class="task"><h3>${line(task)}</h3>${rows}</section>\n`;
}

function attemptPanel(one: AttemptResult, index: number): string {
  const facts = [ARM_TITLES[one.arm], formatDuration(one.duration_ms)];
  if (one.cost_usd !== null) facts.push(dollars(one.cost_usd));
  if (one.failure?.clean) facts.push("ended with no error");
  const output = (title: string, text: string): string => (text.trim() ? `<h3>${title}</h3>${block(text)}` : "");
  return `<section class="attempt" id="attempt-${index}" tabindex="-1">
<a class="close" href="#closed">Close</a>
<h2>${line(one.task)}, attempt ${one.attempt}</h2>
<p><span class="tag ${one.passed ? "pass" : "fail"}">${verdictOf(one)}</span> <span class="muted">${facts.join(" · ")}</span></p>
${each(reasonsOf(one), (reason) => `<p class="reason">${line(reason)}</p>`)}
<h3>Calls</h3>${one.calls.length > 0 ? `<ol>${each(one.calls, step)}</ol>` : `<p class="muted">None.</p>`}
${output("Output", one.stdout)}${output("Standard error", one.stderr)}
</section>\n`;
}

function step({ tool, args, outcome, faults, answer }: Step): string {
  const look = outcome === "ok" || outcome === "verified" ? "pass" : "fail";
  const tags = each(faults, (fault) => ` <span class="tag fault">fault: ${words(fault)}</span>`);
  return `<li><b>${line(tool)}</b> <span class="tag ${look}">${outcome ?? "no such tool"}</span>${tags}
<code>${escapeMarkup(visibleJson(args))}</code>${block(answer)}</li>`;
}
