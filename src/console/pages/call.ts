import type { Guard } from "../../guard/guard.js";
import type { Call } from "../../model/call.js";
import type { Claims } from "../../model/receipt.js";
import { getApproval, getCall } from "../../store/records.js";
import { resultValue } from "../../upstream/result.js";
import { type Content, html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { found, isApprover, type Page, REFRESH_MS, type Visit } from "../page.js";
import { card, code, columns, details, link, live, note, recordHeading, steps } from "../parts/blocks.js";
import { argumentsCard, attemptSteps, facts, outcomeBanner, recheckSteps, REPEAT } from "../parts/calls.js";
import { changes, findings, wasReadBack } from "../parts/changes.js";
import { hitSteps } from "../parts/rules.js";
import { badge, isRunning, mark, status, statusOf } from "../parts/status.js";
import { callUndoCard } from "../parts/undo.js";
import { fields, value } from "../parts/values.js";
import { votesCard } from "../parts/votes.js";
import { ago, exactly, spaced, took } from "../parts/words.js";

export const callPage: Page = async (visit) => {
  const call = found(await getCall(visit.guard, visit.id), "call");
  const { guard, query, nowMs } = visit;
  const approval = call.approval === undefined ? undefined : await getApproval(guard, call.approval);
  const hold = approval && isApprover(visit.who) && link(pathTo("approvals", approval.id), "The hold");
  const top = recordHeading({
    back: [withQuery("calls", query), "Calls"],
    badges: [call.shadow && badge(status("shadow", "info", "dash")), call.repeatOf && REPEAT, badge(statusOf(call))],
    title: call.tool,
    about: [html`<strong>${call.agent.id}</strong>`, call.effect, ago(call.createdAt, nowMs)],
  });
  const main = [
    card("Expected and actual", findings(call.findings)),
    card("Before and after", [
      call.resolution && wasReadBack(call) && note("This was read before a person resolved its incident."),
      changes(call),
    ]),
    approval && votesCard(approval, nowMs, hold),
    argumentsCard(call.id, call.args),
    card("Rules", await rules(guard, call)),
    card("Result", call.reply && fields(resultValue(call.reply))),
  ];
  const side = [
    callUndoCard(visit, call),
    card("Attempts", attemptSteps(call)),
    card("Rechecks", recheckSteps(call, nowMs)),
    card("Receipt", receipt(call, visit)),
  ];
  const claimed = call.effect !== "read" && call.repeatOf === undefined;
  return {
    title: call.tool,
    refreshMs: isRunning(call) ? REFRESH_MS.watching : call.dueAt !== null && REFRESH_MS.usual,
    body: live("call", [top, outcomeBanner(call), claimed && claims(call.claims), columns(main, side)]),
  };
};

/** Shows the arguments without truncation. */
export const argumentsPage: Page = async ({ guard, id }) => {
  const call = found(await getCall(guard, id), "call");
  const top = recordHeading({ back: [pathTo("calls", id), "The call"], badges: [], title: call.tool, about: [] });
  const whole = html`<div class="padded">${value(call.args, Infinity)}</div>`;
  return { title: "Arguments", body: [top, card("Arguments in full", whole)] };
};

const CLAIMS: [claim: keyof Claims, name: string, yes: string, no: string][] = [
  ["tried", "Tried", "The request was sent", "Nothing was sent"],
  ["changed", "Changed", "The change was read back", "The change was not seen"],
  ["safe", "Safe", "Allowed, with no side effect", "Not allowed, or a side effect"],
  ["persists", "Persists", "Every recheck agreed", "A recheck disagreed"],
];

function claims(known: Claims): Content {
  const items = CLAIMS.map(([claim, name, yes, no]) => {
    const state = known[claim];
    const look =
      state === null
        ? status(known.tried === false ? "Does not apply" : "Not known", "plain", "dash")
        : state
          ? status(yes, "good", "check")
          : status(no, "bad", "cross");
    return html`<li class="card">${mark(look)}<strong>${name}</strong><span>${look.label}</span></li>`;
  });
  return html`<ul class="claims" aria-label="Claims">
    ${items}
  </ul>`;
}

async function rules(guard: Guard, call: Call): Promise<Content> {
  const hits = await hitSteps(guard, call);
  const known = facts(call);
  return [
    steps(hits, "listing") ||
      note(
        call.approval && call.effect === "irreversible"
          ? "It was held because it cannot be undone. No rule asked for more."
          : "No rule or limit matched.",
      ),
    known && [html`<h3 class="divider">The facts that its rules read</h3>`, known],
  ];
}

function receipt(call: Call, { who }: Visit): Content {
  const { id, run, agent, tool, approval, incident, repeatOf, supersededBy, sentAt, answeredAt } = call;
  const to = (section: Parameters<typeof pathTo>[0], other: string | undefined): Content =>
    other && link(pathTo(section, other), code(other));
  return details({
    Call: code(id),
    Run: to("runs", run),
    Agent: link(pathTo("agents", agent.id), agent.id),
    User: call.user?.id,
    Tool: link(withQuery("calls", { tool }), code(tool)),
    Approval: isApprover(who) ? to("approvals", approval) : approval && code(approval),
    Incident: to("incidents", incident),
    Repeats: to("calls", repeatOf),
    "Superseded by": to("calls", supersededBy),
    Resolution: call.resolution && spaced(call.resolution),
    Class: call.class && spaced(call.class),
    Received: exactly(call.createdAt),
    Sent: sentAt && exactly(sentAt),
    Answered: answeredAt && `after ${took(Math.max(0, answeredAt - call.createdAt))}`,
    "Policy files": code(call.rulebook.slice(0, 12)),
  });
}
