import { Refusal } from "../../base/refusal.js";
import { callsDigest } from "../../guard/incidents/resolve.js";
import type { Call } from "../../model/call.js";
import type { Incident } from "../../model/incident.js";
import type { Resolution } from "../../model/receipt.js";
import { getCall, getIncident } from "../../store/records.js";
import { type Content, html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { type Action, choice, found, isApprover, type Page, REFRESH_MS, type Visit } from "../page.js";
import { banner, card, code, columns, hidden, link, live, note, recordHeading, steps } from "../parts/blocks.js";
import { argumentsCard, attemptSteps, callStep, recheckSteps } from "../parts/calls.js";
import { changes, findings } from "../parts/changes.js";
import { reasonField, reasonIn } from "../parts/reason.js";
import { badge, INCIDENT, status } from "../parts/status.js";
import { incidentUndoCard } from "../parts/undo.js";
import { ago, span, spaced } from "../parts/words.js";
import { splitSummary } from "./incidents.js";

const RESOLVED = status("resolved", "good", "check");

export const resolve: Action = async ({ guard, id, who }, form) => {
  const resolution = choice(form, "resolution", ["applied", "not_applied", "accepted"]);
  if (!resolution) throw new Refusal("invalid", "Choose a resolution.");
  return guard.resolve(id, who, resolution, reasonIn(form), form.calls ?? "");
};

export const incidentPage: Page = async (visit) => {
  const { guard, id, nowMs } = visit;
  const incident = found(await getIncident(guard, id), "incident");
  const call = incident.call === undefined ? undefined : await getCall(guard, incident.call);
  const { kind, agent, run, createdAt, outage } = incident;
  const open = incident.status === "open";
  const [what, how] = splitSummary(incident);

  const top = recordHeading({
    back: ["incidents", "Incidents"],
    badges: [badge(INCIDENT[kind]), !open && badge(RESOLVED)],
    title: what,
    about: [
      agent && html`<strong>${agent}</strong>`,
      ago(createdAt, nowMs),
      call && !incident.calls?.[1] && link(pathTo("calls", call.id), "The call"),
      run && link(pathTo("runs", run), "The run"),
      open &&
        outage &&
        outage.count > 1 &&
        isApprover(visit.who) &&
        link(withQuery("incidents/resolve", { outage: outage.id }), "All of this outage"),
    ],
  });
  const locked = "Other writes to this record are denied until a recheck finds the effect or a person resolves this.";
  const outdated = !open && call !== undefined;
  const group = await Promise.all((incident.calls ?? []).map((each) => getCall(guard, each)));
  const several = group.length > 1;
  const main = [
    outdated &&
      incident.resolution === "cleared" &&
      call.findings.length === 0 &&
      card("What the latest read showed", changes(call)),
    incident.findings.length > 0
      ? card(outdated ? "What an earlier read showed" : "Expected and actual", [
          outdated && note("This is why the incident was opened. The record may have changed since."),
          findings(incident.findings, incident.tool ?? "The run", outdated ? "At the time" : "Actual"),
          kind === "drift" && note(how),
        ])
      : card("What is known", [note(how), call && whereToLook(call)]),
    several && card(`Its ${group.length} calls`, steps(group.flatMap((each) => (each ? callStep(each, true) : [])))),
    !several && incidentUndoCard(visit, incident, call),
    call &&
      !several && [
        card("Rechecks", recheckSteps(call, nowMs) || note("None were made, and none are due.")),
        argumentsCard(call.id, call.args),
        card("Attempts", attemptSteps(call)),
      ],
  ];
  return {
    title: what,
    refreshMs: open && REFRESH_MS.usual,
    body: [
      live("top", top),
      html`<div id="outcome" class="stack" role="status" data-live>
        ${open ? call?.unsettled && banner({ tone: "wait", icon: "clock" }, "It may still take effect.", call.locks.length > 0 && locked) : closing(incident, nowMs)}
      </div>`,
      columns(live("evidence", main), live("resolution", open && resolutionForm(visit, incident, call))),
    ],
  };
};

/** Where a person should look for the effect of a write that no read has settled. */
function whereToLook(call: Call): Content {
  const records = call.evidence.slice(0, 10).flatMap(({ record }) => record ?? []);
  return records.map((record) => note(html`Look for it in ${code(record)}.`));
}

function closing({ resolution = "cleared", resolvedBy, resolvedAt, reason }: Incident, nowMs: number): Content {
  const how = resolvedBy ? `${resolvedBy} resolved it as ${spaced(resolution)}` : "It cleared by itself";
  return banner(RESOLVED, html`${how} ${ago(resolvedAt ?? nowMs, nowMs)}.`, reason);
}

type Option = [resolution: Resolution, name: string, consequence: string];

function optionsFor({ kind }: Incident, call: Call | undefined): Option[] {
  if (!call) {
    const stays = kind === "drift" ? "The tool stays withheld until it is pinned again." : "The run stays failed.";
    return [["accepted", "Accept it", `The incident is closed. ${stays}`]];
  }
  if (kind === "not_run")
    return [["accepted", "Accept it", "The incident is closed. The call is not run unless the agent sends it again."]];
  const freed = call.unsettled && call.locks.length > 0 ? " Other writes to this record are allowed again." : "";
  const repeats = call.unsettled ? ` The same call is not sent again for ${span(call.repeatWindowMs)}.` : "";
  const twice = call.idempotent ? "" : " If the first one does take effect later, it takes effect twice.";
  const outcome = call.outcome === "verified" ? "verified" : "unverified";
  return [
    ["applied", "It was applied", `You have seen its effect. The call counts as ${outcome}.${freed}${repeats}`],
    ["not_applied", "It was not applied", `The call counts as failed, and the agent may send it again.${twice}`],
    ["accepted", "Accept it as it is", `Its outcome stays "${call.outcome}".${freed}${repeats}`],
  ];
}

function resolutionForm({ who, csrf, unsentReason }: Visit, incident: Incident, call: Call | undefined): Content {
  if (!isApprover(who)) return banner({ tone: "plain", icon: "ban" }, "Only an approver can resolve this.");
  const options = optionsFor(incident, call);
  const choices = options.map(
    ([resolution, name, consequence]) =>
      html`<label class="option">
        <input type="radio" name="resolution" value="${resolution}" required ${options.length === 1 && html`checked`} />
        <strong>${name}</strong><span>${consequence}</span>
      </label>`,
  );
  return card(
    "Resolve it",
    html`<form class="stack padded" method="post" action="${pathTo("incidents", incident.id)}">
      ${hidden("csrf", csrf)}${incident.calls && hidden("calls", callsDigest(incident))}
      <fieldset>
        <legend>
          ${incident.calls?.[1] && `This settles all ${incident.calls.length} calls.`}
          ${call && incident.kind !== "not_run" ? "Look at the record yourself first. Resolving ends the rechecks." : "Nothing is sent or undone."}
        </legend>
        ${choices}
      </fieldset>
      ${reasonField("Note for the audit log (optional)", html`value="${unsentReason}"`)}
      <button class="primary decides">Resolve</button>
    </form>`,
  );
}
