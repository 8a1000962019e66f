import { isObject } from "../../base/json.js";
import type { Run, RunVerdict } from "../../model/run.js";
import { listCalls, listMessages, getRun } from "../../store/records.js";
import { runOutcome } from "../../store/runs.js";
import { idText } from "../../verify/items.js";
import { html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { found, type Page, REFRESH_MS } from "../page.js";
import { card, code, columns, details, link, live, pager, recordHeading, type Step, steps } from "../parts/blocks.js";
import { callStep } from "../parts/calls.js";
import { changes, findings, wasReadBack } from "../parts/changes.js";
import { statementCard, withMessages } from "../parts/messages.js";
import { badge, RUN } from "../parts/status.js";
import { runUndoCard } from "../parts/undo.js";
import { fields, shortened } from "../parts/values.js";
import { ago, exactly, plural, timeOfDay, took } from "../parts/words.js";

export function runTitle({ agent, openedBy, terms }: Run): string {
  if (openedBy === null) return `An implicit run of ${agent.id}`;
  const subject = Object.values(isObject(terms.subject) ? terms.subject : {})
    .map(idText)
    .join(", ");
  return subject ? `${agent.id} on ${shortened(subject)}` : `A run of ${agent.id}`;
}

export const runPage: Page = async (visit) => {
  const { guard, id, query, nowMs } = visit;
  const run = found(await getRun(guard, id), "run");
  const { items, next } = await listCalls(guard, { run: id, oldestFirst: true, cursor: query.cursor });
  const { agent, openedBy, verdict, createdAt, finishedAt } = run;
  const { agent: _, ...terms } = run.terms;

  const opening: Step = {
    look: { tone: "plain", icon: "runs" },
    title: openedBy === null ? "Began with its first call" : `Opened by ${openedBy}`,
    beside: timeOfDay(createdAt),
  };
  const timeline = steps([
    ...(query.cursor ? [] : [opening]),
    ...withMessages(items, await listMessages(guard, run), !query.cursor, (call) => callStep(call, true)),
    ...(next ? [] : [ending(run)]),
  ]);
  const top = recordHeading({
    back: [withQuery("runs", { ...query, cursor: undefined }), "Runs"],
    badges: badge(RUN[runOutcome(run)]),
    title: runTitle(run),
    about: [verdict && plural(verdict.calls, "call"), ago(createdAt, nowMs)],
  });
  const main = [
    card("Timeline", timeline, html`<span class="muted">UTC</span>`),
    pager(pathTo("runs", id), query, next, "Later calls"),
    verdict && card("Why it did not pass", findings(verdict.findings, "The run")),
    statementCard(verdict?.statement),
    card(
      "What these calls changed",
      items.filter(wasReadBack).map((call) => changes(call)),
    ),
  ];
  const about = details({
    Run: code(id),
    Agent: link(pathTo("agents", agent.id), agent.id),
    Opened: exactly(createdAt),
    Finished: finishedAt && `after ${took(finishedAt - createdAt)}`,
    Calls: link(withQuery("calls", { run: id }), "Filter its calls"),
  });
  const side = [
    card("Details", about),
    runUndoCard(visit, run),
    Object.keys(terms).length > 0 && card("Terms", fields(terms)),
  ];
  return {
    title: runTitle(run),
    refreshMs: !verdict && REFRESH_MS.usual,
    body: live("run", [top, columns(main, side)]),
  };
};

function ending(run: Run): Step {
  const { verdict, state, finishedAt } = run;
  const [look, beside] = [RUN[runOutcome(run)], finishedAt && timeOfDay(finishedAt)];
  if (!verdict)
    return {
      look,
      title: state === "open" ? "Still open" : run.waiting ? "Waiting for its holds…" : "Being judged…",
      detail: "It has no verdict yet.",
    };
  return verdict.passed
    ? { look, beside, title: html`<strong>Passed</strong>`, detail: whatWasChecked(verdict) }
    : { look, beside, title: html`<strong>Did not pass</strong>`, detail: plural(verdict.findings.length, "finding") };
}

/** A run also passes when there was nothing to check. */
function whatWasChecked({ records_read: read }: RunVerdict): string {
  if (read === undefined) return "No check failed.";
  return read === 0
    ? "Nothing was checked against the live system at its end."
    : `No check failed after ${plural(read, "read")} of the live system at its end.`;
}
