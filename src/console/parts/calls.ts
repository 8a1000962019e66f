import type { JsonObject } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import { describeFinding } from "../../verify/describe-finding.js";
import { type Content, html, joined } from "../html.js";
import { pathTo } from "../links.js";
import { banner, card, code, link, note, type Step, steps } from "./blocks.js";
import { historyPath, wasReadBack } from "./changes.js";
import { badge, INCIDENT, isRunning, status, statusOf } from "./status.js";
import { fields, collapsed, argumentsSummary, isTruncated, leftOut, MAX_ROWS, multiline } from "./values.js";
import { ago, span, spaced, timeOfDay, took } from "./words.js";

export const REPEAT = badge(status("repeat", "plain", "repeat"));

/** A call's outcome, as one sentence for a person. */
function headline(call: Call): string {
  if (call.repeatOf !== undefined) return "Not sent again: it repeats an earlier call.";
  if (isRunning(call))
    return call.state === "journaled"
      ? "It is being sent. The outcome is not known yet."
      : "Checking it on fresh facts…";
  switch (call.outcome) {
    case "ok":
      return call.class === "empty" ? "The read worked and found nothing." : "The read worked.";
    case "verified":
      return call.delivery === "accepted"
        ? "The record was read back and agrees."
        : "The reply was lost or was an error, but the record was read back and agrees.";
    case "unverified":
      if (call.resolution === "applied") return "A person confirmed that it took effect.";
      if (call.delivery !== "accepted") return "No read has confirmed that it took effect.";
      return wasReadBack(call)
        ? "The upstream accepted it, and reading the record did not prove it."
        : "The upstream accepted it. The record was not read back.";
    case "denied":
      return "It was refused, and nothing was sent.";
    case "held":
      return "It waits for a person. Nothing has been sent.";
    case "deferred":
      return "It waits for its run to pass. Nothing has been sent.";
    case "rejected":
      if (call.deferredAt !== undefined && call.reason === "withdrawn") return "It was dropped. Nothing was sent.";
      return `${REJECTIONS[call.reason ?? "withdrawn"]} Nothing was sent.`;
    case "failed":
      if (call.resolution === "not_applied") return "A person found that it did not take effect.";
      return call.effect === "read" ? "The read did not work." : "It did not take effect.";
    case "mismatch":
      return call.delivery === "accepted"
        ? "The upstream reported success, but the record disagrees."
        : "The record disagrees.";
    case "unknown":
      return "It may or may not have happened.";
  }
}

const REJECTIONS = {
  refused: "A person rejected it.",
  expired: "It expired before it had all its approvals.",
  stale: "The record, the tool or its server had changed by the time it could run.",
  withdrawn: "The hold was withdrawn.",
};

/** The particular reason behind its outcome, if it has one. */
function reasonFor(call: Call): Content {
  const [finding] = call.findings;
  const denial = call.outcome === "denied" ? enforced(call.rules).find(({ then }) => then === "deny") : undefined;
  const text =
    denial?.message ??
    denial?.error ??
    (denial && `The rule "${denial.id}" does not allow it.`) ??
    call.why ??
    call.upstreamError;
  const reason = finding ? describeFinding(finding) : text;
  return reason && multiline(cut(reason, 600));
}

export function outcomeBanner(call: Call): Content {
  if (isRunning(call)) return banner(statusOf(call), headline(call));
  const incident = call.incident && link(pathTo("incidents", call.incident), "See the incident");
  const detail = joined([reasonFor(call), incident], " ");
  if (call.outcome === "verified" && call.claims.persists === false)
    return banner(INCIDENT.recheck_failed, "It was verified, and a later read disagreed.", detail);
  return banner(statusOf(call), headline(call), detail);
}

export function callStep(call: Call, withReason = false): Step {
  const reason = withReason && reasonFor(call);
  return {
    look: statusOf(call),
    title: [link(pathTo("calls", call.id), code(call.tool)), call.repeatOf ? REPEAT : badge(statusOf(call))],
    detail: [html`<div class="gist">${argumentsSummary(call.args)}</div>`, reason && html`<p>${reason}</p>`],
    beside: timeOfDay(call.createdAt),
  };
}

export function argumentsCard(call: string, args: JsonObject): Content {
  const whole = link(`${pathTo("calls", call)}/arguments`, "Read them in full");
  const warning = html`<strong class="caution">These are too long to show here.</strong> ${whole}`;
  return card("Arguments", [
    isTruncated(args) && note(warning),
    Object.keys(args).length > 0 ? fields(args) : note("None."),
  ]);
}

/** The lookups' answers, each collapsed by default. */
export function facts(call: Call): Content {
  const all = Object.entries(call.facts);
  const answers = all.slice(0, MAX_ROWS).map(([key, fact]) => {
    const answer = "value" in fact ? fields(fact.value) : note(`It failed: ${cut(fact.error, 2000)}`);
    const history = historyPath(key);
    return collapsed(code(cut(key, 300)), [answer, history && note(link(history, "The history of this record"))]);
  });
  return all.length > 0 && [answers, leftOut(all.length, "fact")];
}

const RECHECKS = {
  agreed: status("The record agreed", "good", "check"),
  disagreed: status("The record disagreed", "bad", "cross"),
  unreadable: status("The record could not be read", "wait", "question"),
};

export function recheckSteps(call: Call, nowMs: number): Content {
  const streaks: { result: keyof typeof RECHECKS; detail: string | undefined; times: number; at: number }[] = [];
  for (const { at, result, findings, error } of call.rechecks) {
    const [first] = findings;
    const detail = first ? describeFinding(first) : error;
    const same = streaks.at(-1)?.result === result && streaks.at(-1)?.detail === detail;
    streaks.push({ result, detail, at, times: 1 + ((same && streaks.pop()?.times) || 0) });
  }
  const done = streaks.map(({ result, detail, times, at }): Step => {
    const look = RECHECKS[result];
    return {
      look,
      title: times > 1 ? `${look.label} ${times === 2 ? "twice" : `${times} times`}` : look.label,
      detail,
      beside: ago(at, nowMs),
    };
  });
  const [nextMs, ...later] = call.schedule ?? [];
  if (nextMs === undefined) return steps(done);
  const detail = later.length > 0 && `${later.length} more after it`;
  return steps([...done, { look: { tone: "plain", icon: "clock" }, title: `Next in ${span(nextMs - nowMs)}`, detail }]);
}

export function attemptSteps(call: Call): Content {
  return steps(
    call.attempts.map(({ at, tookMs, class: kind, detail }) => ({
      look: kind === "ok" || kind === "empty" ? { tone: "good", icon: "check" } : { tone: "wait", icon: "cross" },
      title: `${spaced(kind)} after ${took(tookMs)}`,
      detail: detail && cut(detail, 600),
      beside: timeOfDay(at),
    })),
  );
}
