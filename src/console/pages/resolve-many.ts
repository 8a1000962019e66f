import { Refusal } from "../../base/refusal.js";
import { callsDigest } from "../../guard/incidents/resolve.js";
import { listIncidents } from "../../store/records.js";
import { html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { type Action, choice, type Page } from "../page.js";
import { card, dotted, empty, heading, hidden, link, note } from "../parts/blocks.js";
import { reasonField, reasonIn } from "../parts/reason.js";
import { ago } from "../parts/words.js";
import { subjectOf } from "./incidents.js";

const MAX_LISTED = 500;
const PICKED = "pick:";

const RESOLUTIONS = [
  ["applied", "They were applied", "You have seen the effect of each. Their records can be written again."],
  [
    "not_applied",
    "They were not applied",
    "The calls count as failed, and agents may send them again. One that takes effect later then does so twice.",
  ],
  ["accepted", "Accept them as they are", "Their outcomes stay, and their records can be written again."],
] as const;

export const resolveMany: Action = async ({ guard, who }, form) => {
  const resolution = choice(form, "resolution", ["applied", "not_applied", "accepted"]);
  const ids = Object.keys(form).flatMap((name) => (name.startsWith(PICKED) ? [name.slice(PICKED.length)] : []));
  if (!resolution || ids.length === 0) throw new Refusal("invalid", "Choose at least one incident, and a resolution.");
  const seen = new Map(ids.map((id) => [id, form[PICKED + id] ?? ""]));
  const { resolved, refused } = await guard.resolveMany(ids, who, resolution, reasonIn(form), seen);
  if (refused[0])
    throw new Refusal(
      "conflict",
      `${resolved.length} were resolved and ${refused.length} were not. ${refused[0].message}`,
    );
};

/** It does not refresh, so that nothing joins the list between reading it and resolving it. */
export const resolveManyPage: Page = async (visit) => {
  const { guard, query, csrf, nowMs } = visit;
  const { items, next } = await listIncidents(guard, { status: "open", limit: MAX_LISTED });
  const { outage } = query;
  const listed = items.filter((incident) => outage === undefined || incident.outage?.id === outage);
  const title = outage === undefined ? "Resolve several incidents" : "Resolve an outage's incidents";
  const picks = listed.map(async (incident) => {
    const { id, summary, agent, createdAt } = incident;
    const about = [
      await subjectOf(visit, incident),
      agent,
      ago(createdAt, nowMs),
      incident.calls?.[1] && link(pathTo("incidents", id), "Its calls"),
    ];
    return html`<label class="option">
      <input
        type="checkbox"
        name="${PICKED}${id}"
        value="${callsDigest(incident)}"
        ${outage !== undefined && html`checked`}
      />
      <strong>${summary}</strong><span>${dotted(about)}</span>
    </label>`;
  });
  const resolutions = RESOLUTIONS.map(
    ([resolution, name, consequence]) =>
      html`<label class="option">
        <input type="radio" name="resolution" value="${resolution}" required />
        <strong>${name}</strong><span>${consequence}</span>
      </label>`,
  );
  const form = html`<form class="stack padded" method="post" action="${withQuery("incidents/resolve", { outage })}">
    ${hidden("csrf", csrf)}
    <fieldset>
      <legend>Which incidents</legend>
      ${await Promise.all(picks)}
    </fieldset>
    ${next !== undefined && note(`Only the newest ${MAX_LISTED} open incidents were looked at.`)}
    <fieldset>
      <legend>Look at the records yourself first. Resolving ends the rechecks.</legend>
      ${resolutions}
    </fieldset>
    ${reasonField("Note for the audit log (optional)")}
    <button class="primary decides">Resolve</button>
  </form>`;
  const body =
    listed.length > 0
      ? card(`${listed.length} open`, form)
      : empty("check", "No open incidents", "Nothing is left to resolve.");
  return { title, body: [heading(title), body] };
};
