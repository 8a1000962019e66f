import { Refusal } from "../../base/refusal.js";
import { cut } from "../../base/visible.js";
import { whyIneligible } from "../../guard/approvals/quorum.js";
import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import { listCalls, getApproval, getCall } from "../../store/records.js";
import { hasVoted, isMine, isOpen, nextHold, titleOf, votesSoFar } from "../holds.js";
import { type Content, html } from "../html.js";
import { pathTo } from "../links.js";
import { type Action, choice, found, type Page, REFRESH_MS, type Visit } from "../page.js";
import { banner, card, code, columns, hidden, link, live, note, recordHeading, steps } from "../parts/blocks.js";
import { argumentsCard, callStep, facts, outcomeBanner } from "../parts/calls.js";
import { changes, previews, wasReadBack } from "../parts/changes.js";
import { icon } from "../parts/icons.js";
import { lastSaidCard } from "../parts/messages.js";
import { reasonField, reasonIn } from "../parts/reason.js";
import { rowTable } from "../parts/row-table.js";
import { changedSinceHeld, whyStale } from "../parts/since-held.js";
import { APPROVAL, badge, isRunning, statusOf } from "../parts/status.js";
import { votesCard } from "../parts/votes.js";
import { ago, left } from "../parts/words.js";

const EARLIER_CALLS = 6;
/** Reads are stored in batches, so one that came just before the hold may be stored just after it. */
const RECORDED_WITHIN_MS = 1000;

export const decide: Action = async ({ guard, id, who }, form) => {
  const [decision, reason] = [choice(form, "decision", ["approve", "reject"]), reasonIn(form)];
  if (!decision) throw new Refusal("invalid", "Choose to approve or to reject.");
  if (decision === "reject" && !reason)
    throw new Refusal("invalid", "Say why you reject it; the agent gets the reason when it asks.");
  return guard.decide(id, who, decision, reason);
};

export const holdPage: Page = async (visit) => {
  const { guard, id, nowMs } = visit;
  const approval = found(await getApproval(guard, id), "hold");
  const call = await getCall(guard, approval.call);
  const summary = titleOf(approval);
  const { agent, user, tool, status, createdAt, expiresAt } = approval;
  const pending = status === "pending";
  // A call can be held a second time, and is then no longer this approval's.
  const ended = !pending && call?.approval === id ? call : undefined;

  const top = recordHeading({
    back: ["approvals", "Approvals"],
    badges: [
      pending && html`<span class="muted">${left(expiresAt, nowMs)}</span>`,
      badge(APPROVAL[status]),
      status === "approved" && ended && badge(statusOf(ended)),
    ],
    title: cut(summary, 500),
    about: [
      html`<strong>${agent}</strong> ${pending ? "asks" : "asked"} for ${code(tool)}`,
      user && html`on behalf of <strong>${user}</strong>`,
      ago(createdAt, nowMs),
    ],
  });
  const main = [
    ended?.reason === "stale" && whyStale(approval, ended),
    effects(approval, ended),
    lastSaidCard(approval, nowMs),
    argumentsCard(approval.call, approval.args),
    pending && call && card("What was read when it was held", recordsRead(call)),
    await runSoFar(visit, approval),
  ];
  return {
    title: cut(summary, 100),
    refreshMs: call && isRunning(call) ? REFRESH_MS.watching : REFRESH_MS.usual,
    body: [
      live("top", top),
      html`<div id="outcome" class="stack" role="status" data-live>
        ${pending ? call?.state === "held" && (await changedSinceHeld(visit, call)) : outcomeAfterDecision(approval, call, ended)}
      </div>`,
      html`<div class="hold ${pending && "undecided"}">
        ${columns(live("evidence", main), [
          live("reasons", votesCard(approval, nowMs)),
          live("decision", decisionBar(visit, approval)),
          live("next", await nextLink(visit, approval)),
        ])}
      </div>`,
      isOpen(approval, visit) && !whyIneligible(approval, visit.who) && rejectionDialog(visit),
    ],
  };
};

function outcomeAfterDecision(approval: Approval, call: Call | undefined, ended: Call | undefined): Content {
  if (approval.status === "expired" && approval.votes.length > 0)
    return banner(APPROVAL.expired, "It expired, and nothing was sent.", `Approved in time: ${votesSoFar(approval)}.`);
  if (ended) return outcomeBanner(ended);
  const again = call?.approval && link(pathTo("approvals", call.approval), "Open the new hold");
  return again && banner(APPROVAL.pending, "The policy now asks for more than was approved.", again);
}

function effects(approval: Approval, ended: Call | undefined): Content {
  const receipt = link(pathTo("calls", approval.call), "The call");
  if (ended && wasReadBack(ended)) return card("What changed", changes(ended), receipt);
  const pending = approval.status === "pending";
  const unknown = note(html`<strong class="caution">No preview.</strong> Review the arguments.`);
  const content = approval.rows
    ? rowTable(approval.rows, approval.previews)
    : approval.previews.length > 0
      ? previews(approval.previews, ["When held", pending ? "Becomes" : "Asked for"])
      : unknown;
  return card(pending ? "What it would change" : "What it asked to change", content, !pending && receipt);
}

/** Every record that the call would change or that a rule looked up, in full. */
function recordsRead(call: Call): Content {
  const read = call.evidence.flatMap(({ record, before }) =>
    record === undefined || before === undefined ? [] : [[record, { value: before }] as const],
  );
  return facts({ ...call, facts: { ...Object.fromEntries(read), ...call.facts } });
}

async function runSoFar({ guard }: Visit, { run, call, createdAt }: Approval): Promise<Content> {
  const { items } = await listCalls(guard, { run, limit: EARLIER_CALLS + 1, untilMs: createdAt + RECORDED_WITHIN_MS });
  const others = items.filter(({ id }) => id !== call).slice(0, EARLIER_CALLS);
  const timeline = steps(others.reverse().map((each) => callStep(each)));
  return card(
    "The run so far",
    timeline || note("This is its first call."),
    link(pathTo("runs", run), "The whole run"),
  );
}

function decisionBar(visit: Visit, approval: Approval): Content {
  if (!isOpen(approval, visit)) return undefined;
  const bar = whyIneligible(approval, visit.who);
  if (bar) return banner({ tone: "plain", icon: "ban" }, "You cannot decide this.", bar);
  // Someone who has approved can still reject while the others make up their minds.
  const voted = hasVoted(approval, visit);
  return [
    voted && banner(APPROVAL.pending, "You approved. It waits for the others."),
    html`<div class="buttons ${!voted && "docked"}">
      <button type="button" id="open-reject" popovertarget="reject">Reject…</button>
      ${!voted && voteForm(visit, "approve", html`<button class="primary decides">${icon("check")}Approve</button>`)}
    </div>`,
  ];
}

async function nextLink(visit: Visit, approval: Approval): Promise<Content> {
  const next = await nextHold(visit, approval);
  const label = isMine(approval, visit) ? "Skip to the next hold" : "Next hold";
  return next && html`<a class="button" href="${pathTo("approvals", next.id)}">${label}${icon("forward")}</a>`;
}

function voteForm({ id, csrf }: Visit, decision: string, content: Content): Content {
  return html`<form class="stack" method="post" action="${pathTo("approvals", id)}">
    ${hidden("csrf", csrf)}${hidden("decision", decision)}${content}
  </form>`;
}

/** It is in no live part, so that no refresh takes away what is being typed. Without a script it is a popover. */
function rejectionDialog(visit: Visit): Content {
  const content = html`<h2 id="rejecting">Reject this call</h2>
    ${reasonField("Why? The agent can read this.", html`required autofocus value="${visit.unsentReason}"`)}
    <div class="buttons">
      <button type="button" popovertarget="reject" popovertargetaction="hide">Cancel</button>
      <button class="danger">Reject the call</button>
    </div>`;
  return html`<dialog id="reject" class="sheet" popover="manual" aria-labelledby="rejecting">
    ${voteForm(visit, "reject", content)}
  </dialog>`;
}
