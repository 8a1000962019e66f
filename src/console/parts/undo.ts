import type { Call } from "../../model/call.js";
import type { Incident } from "../../model/incident.js";
import type { Run } from "../../model/run.js";
import type { RunUndo } from "../../model/undo.js";
import { type Content, html } from "../html.js";
import { pathTo } from "../links.js";
import { isApprover, type Visit } from "../page.js";
import { card, code, details, link, type Step, steps } from "./blocks.js";
import { OUTCOME } from "./status.js";

export const undoPath = (section: "calls" | "runs", id: string): string => `${pathTo(section, id)}/undo`;

/** The button only leads to the preview, which is where a live read says whether the undo is possible. */
function button({ who }: Visit, section: "calls" | "runs", id: string): Content {
  const label = section === "calls" ? "Undo this call…" : "Undo this run…";
  return (
    isApprover(who) && html`<div class="padded"><a class="button" href="${undoPath(section, id)}">${label}</a></div>`
  );
}

function mayHaveChangedSomething({ effect, sentAt, outcome, undoOf, undoneBy }: Call): boolean {
  return effect !== "read" && sentAt !== undefined && outcome !== "failed" && !undoOf && !undoneBy;
}

export function callUndoCard(visit: Visit, call: Call): Content {
  const to = (id: string | undefined): Content => id && link(pathTo("calls", id), code(id));
  const { undoOf, askedBy, undoneBy, lastUndo } = call;
  const links = {
    Undoes: to(undoOf),
    "Asked by": undoOf && (askedBy ?? "its run's on_failure"),
    "Undone by": to(undoneBy),
    "Last attempt": !undoneBy && to(lastUndo),
  };
  return card("Undo", [
    (undoOf ?? lastUndo) && details(links),
    mayHaveChangedSomething(call) && button(visit, "calls", call.id),
  ]);
}

export function runUndoCard(visit: Visit, { id, verdict }: Run): Content {
  const changedNothing = verdict?.changes.length === 0;
  return card("Undo", [verdict?.undo && undoSteps(verdict.undo), !changedNothing && button(visit, "runs", id)]);
}

export function incidentUndoCard(visit: Visit, { kind, run }: Incident, call: Call | undefined): Content {
  return call ? callUndoCard(visit, call) : kind === "run_failed" && run && card("Undo", button(visit, "runs", run));
}

function undoSteps({ restored, not_restored }: RunUndo): Content {
  const all = [...not_restored, ...restored].map(({ call, tool, outcome = "failed", why }): Step => ({
    look: OUTCOME[outcome],
    title: link(pathTo("calls", call), code(tool)),
    detail: why ?? "Restored, and read back.",
  }));
  return steps(all, "listing");
}
