import { READERS } from "../../model/receipt.js";
import { ASSETS } from "../assets.js";
import { countOpenIncidents, MAX_COUNTED } from "../figures.js";
import { isMine, pendingHolds } from "../holds.js";
import { type Content, html } from "../html.js";
import { hasRole, isApprover, type View, type Visit } from "../page.js";
import { alert, banner, hidden } from "./blocks.js";
import { type Icon, icon } from "./icons.js";
import type { Tone } from "./status.js";

export const brand = html`<div class="brand">
  <img src="${ASSETS.icon.path}" alt="" width="24" height="24" />Readback
</div>`;

const SHADOW = banner(
  { tone: "info", icon: "alert" },
  "Shadow mode",
  "Rules, limits and holds are recorded, not enforced.",
);

/** Puts the navigation around a page. `here` is its address, and `refused` why its form was not accepted. */
export async function withLayout(view: View, visit: Visit, here: string, refused: string | undefined): Promise<View> {
  const { db, who, csrf, guard, unsentReason } = visit;
  const holds = isApprover(who) ? (await pendingHolds(visit)).filter((each) => isMine(each, visit)).length : undefined;
  const reads = hasRole(who, READERS);
  const incidents = reads ? await countOpenIncidents(db) : 0;
  const [section] = here
    .replace(/^agents.*/, "")
    .replace(/^records/, "calls")
    .split(/[/?]/);
  const item = (path: string, name: string, sign: Icon, count?: Content): Content =>
    html`<a href="${path || "./"}" aria-current="${path === section ? "page" : "false"}"
      >${icon(sign)}<span>${name}</span>${count}</a
    >`;

  const body = html`<a class="skip" href="${here || "./"}#main">Skip to the content</a>
    <header class="frame">
      ${brand}
      <nav id="sections" aria-label="Sections" data-live>
        ${reads && item("", "Overview", "overview")}
        ${holds !== undefined && item("approvals", "Approvals", "approvals", counter(holds, "wait"))}
        ${reads && item("incidents", "Incidents", "alert", counter(incidents, "bad"))}
        ${reads && item("calls", "Calls", "calls")} ${reads && item("runs", "Runs", "runs")}
        ${guard.upstreams.perUser.length > 0 && item("connections", "Accounts", "plug")}
      </nav>
      <form class="account" method="post" action="sign-out">
        ${hidden("csrf", csrf)}
        <div><strong>${who.id}</strong><span>${who.roles.join(", ")}</span></div>
        <button class="quiet" aria-label="Sign out" title="Sign out">${icon("out")}</button>
      </form>
    </header>
    <main id="main" class="stack">
      <div id="connection" class="connection" role="status"></div>
      ${guard.settings.mode === "shadow" && SHADOW}${alert(refused && `Nothing was done. ${refused}`, unsentReason && `You wrote: ${unsentReason}`)}${view.body}
    </main>`;
  return { ...view, body, title: holds ? `(${shown(holds)}) ${view.title}` : view.title };
}

const shown = (count: number): string => (count < MAX_COUNTED ? String(count) : `${MAX_COUNTED - 1}+`);

function counter(count: number, tone: Tone): Content {
  return count > 0 && html`<span class="count ${tone}">${shown(count)}</span>`;
}
