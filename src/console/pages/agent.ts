import { cut } from "../../base/visible.js";
import type { Limit, Rule } from "../../config/rulebook.js";
import type { Guard } from "../../guard/guard.js";
import type { Action, Identity } from "../../model/receipt.js";
import { possibleEntries } from "../../policy/entry.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { catchUp } from "../../store/search/indexer.js";
import { agentNamed, type AgentTool, type Coverage, toolsOf, unlistedUpstreams } from "../coverage.js";
import { sum, type Writes, writesSent } from "../figures.js";
import { html, joined } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { found, type Page } from "../page.js";
import { banner, card, code, dotted, empty, link, recordHeading, type Step, steps } from "../parts/blocks.js";
import { STILL_INDEXING } from "../parts/filters.js";
import { periodOf, periodTabs } from "../parts/periods.js";
import { type Row, rows } from "../parts/rows.js";
import { allowance, conditionOf, isLimit, lookOf } from "../parts/rules.js";
import { badge, type Status, status } from "../parts/status.js";
import { percent, plural } from "../parts/words.js";

/** What most needs a look comes first. */
const COVERAGE: Record<Coverage, Status> = {
  none: status("not read back", "wait", "alert"),
  some: status("partly read back", "info", "dash"),
  all: status("read back", "good", "check"),
  reads: status("only reads", "plain", "dash"),
  denied: status("always denied", "stop", "ban"),
};

const RESTRAINTS: [then: Action, words: string][] = [
  ["deny", "denied"],
  ["hold", "held for approval"],
  ["confirm", "held for its user's confirmation"],
  ["defer", "deferred until its run passes"],
];

export function verifiedShare(writes: readonly Writes[]): string | undefined {
  const verified = sum(writes.filter(({ outcome }) => outcome === "verified"));
  return writes.length > 0 ? percent(verified, sum(writes)) : undefined;
}

export const agentPage: Page = async (visit) => {
  const { guard, db, id } = visit;
  const agent = found(await agentNamed(guard, id), "agent");
  const period = periodOf(visit);
  const indexed = await catchUp(guard);
  const writes = (await writesSent(db, period.sinceMs)).filter((each) => each.agent === id);
  const [tools, unlisted] = [toolsOf(guard, agent), unlistedUpstreams(guard, agent)];
  const list = Object.entries(COVERAGE).flatMap(([coverage, look]) =>
    tools
      .filter((each) => each.coverage === coverage)
      .map((each): Row => {
        const { id: tool, definition } = each.tool;
        const own = writes.filter((write) => write.tool === tool);
        const restraints = guard.settings.mode === "enforce" ? restraintsOf(each) : [];
        const description = typeof definition.description === "string" ? definition.description : "";
        return {
          path: withQuery("calls", { agent: id, tool, ...(own.length > 0 && { kind: "sent", period: period.key }) }),
          status: look,
          title: code(tool),
          about: [
            restraints.length > 0 && html`<strong>${restraints.join("; ")}</strong>`,
            cut(maskSecrets(description, guard.settings.secrets).replaceAll(/\s+/g, " "), 300),
          ],
          beside: own.length > 0 && `${verifiedShare(own)} verified`,
          when: own.length > 0 && plural(sum(own), "write"),
        };
      }),
  );
  const top = recordHeading({
    back: ["./", "Overview"],
    badges: periodTabs(pathTo("agents", id), period),
    title: id,
    about: [
      agent.roles.join(", "),
      unlisted.length === 0 && plural(tools.length, "tool"),
      link(withQuery("calls", { agent: id }), "Its calls"),
    ],
  });
  const unknown = banner(
    { tone: "wait", icon: "question" },
    `The tools of ${unlisted.join(", ")} are not known.`,
    "The upstream has not answered yet, or lists its tools only to each user.",
  );
  return {
    title: id,
    body: [
      top,
      !indexed && STILL_INDEXING,
      unlisted.length > 0 && unknown,
      (tools.length > 0 || unlisted.length === 0) &&
        rows(list, empty("ban", "No tools", "No policy allows this agent a tool.")),
      card("Its rules and limits", steps(ruleSteps(guard, agent), "listing")),
    ],
  };
};

/** What stands between the agent and a tool, in a few words. */
function restraintsOf({ tool, terms, coverage }: AgentTool): string[] {
  const rules = terms.rules.map(({ rule }) => rule).filter(({ shadow }) => !shadow);
  if (coverage === "denied") return rules.flatMap(({ id, then, when }) => (then === "deny" && !when ? `by ${id}` : []));
  const entries = possibleEntries(tool);
  const irreversible = entries.filter(({ effect }) => effect === "irreversible").length;
  const lifts = rules.filter(({ then }) => then === "auto_approve" || then === "confirm");
  const byRules = RESTRAINTS.flatMap(([action, words]) => {
    const isAlways = rules.filter(({ then }) => then === action).map(({ when }) => !when);
    if (action === "hold" && irreversible > 0 && lifts.every(({ when }) => when))
      isAlways.push(irreversible === entries.length && lifts.length === 0);
    return isAlways.length > 0 ? `${isAlways.includes(true) ? "always" : "sometimes"} ${words}` : [];
  });
  const limits = terms.limits.filter(({ limit }) => !limit.shadow && limit.then !== "warn");
  return [...byRules, ...limits.map(({ limit }) => `limited to ${allowance(limit)}`)];
}

function ruleSteps(guard: Guard, agent: Identity): Step[] {
  const all = guard.access({ agent }).policies.flatMap(({ rules, limits }): (Rule | Limit)[] => [...rules, ...limits]);
  return all.map((rule) => {
    const look = lookOf(rule.then, rule.shadow || guard.settings.mode === "shadow");
    const about = [
      rule.tools.map(({ text }) => text).join(", "),
      isLimit(rule) && `beyond ${allowance(rule)}`,
      rule.then === "hold" && `takes ${rule.quorum} from ${rule.approvers?.join(" or ") ?? "the approvers"}`,
    ];
    const detail = joined([dotted(about), conditionOf(guard, agent, rule)], html`<br />`);
    return { look, title: [code(rule.id), badge(look)], detail };
  });
}
