import type { Json } from "../../base/json.js";
import type { Paint } from "../../base/paint.js";
import { visible, visibleJson } from "../../base/visible.js";
import type { Explanation, RuleExplanation } from "./explain.js";
import type { Step } from "./trace.js";

const MAX_TEXT_LENGTH = 120;
const MAX_VALUE_LENGTH = 60;

const VERDICTS: Record<Explanation["verdict"], string> = {
  allow: "allowed",
  defer: "deferred until its run has passed",
  hold: "held for approval",
  deny: "denied",
  hidden: "refused as an unknown tool",
  invalid: "denied: the arguments do not fit the tool's schema",
  undecided: "not known, because a fact is missing",
};

export function explanationText(explanation: Explanation, paint: Paint): string {
  const { tool, args, agent, user, now, effect, rules, facts } = explanation;
  const behalf = user.id === agent.id ? "" : ` for ${user.id} (${user.roles.join(", ")})`;
  const head = [
    `${paint("bold", visible(tool))} ${visibleJson(args)}`,
    visible(`by ${agent.id} (${agent.roles.join(", ")})${behalf} at ${now}${effect ? `; effect: ${effect}` : ""}`),
  ];
  const lookups = Object.entries(facts).map(
    ([key, fact]) =>
      `  ${visible(key)} → ${"error" in fact ? `error: ${visible(fact.error)}` : visibleJson(fact.value)}`,
  );
  return [
    head,
    ...rules.map((rule) => ruleLines(rule, paint)),
    effect && rules.length === 0 ? ["No rule or limit is about this tool."] : [],
    lookups.length > 0 ? [paint("bold", "Lookups"), ...lookups] : [],
    verdictLines(explanation, paint),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function ruleLines({ id, then, at, result, message, limit, when, sum, by }: RuleExplanation, paint: Paint): string[] {
  const style = result === "error" ? "red" : result === "matched" ? "yellow" : "dim";
  const place = at ? paint("dim", visible(`  ${at.file}:${at.line}`)) : "";
  return [
    `${paint("bold", visible(id))} (${then}): ${paint(style, result)}${place}`,
    ...Object.entries({ when, sum, by }).flatMap(([key, step]) =>
      step ? stepLines(step, `  ${key}: `, "    ", paint) : [],
    ),
    ...(limit ? [`  ${limit.used} used + ${limit.amount} for this call, of ${limit.max}`] : []),
    ...(message === undefined ? [] : [`  ${result === "error" ? "error" : "message"}: ${visible(message)}`]),
  ];
}

function stepLines(step: Step, lead: string, indent: string, paint: Paint): string[] {
  const { text, tags, value, error, omitted, steps } = step;
  // An error is shown where it arose, not again at every step above.
  const failure = steps.some((inner) => inner.error !== undefined) ? "error" : `error: ${visible(error ?? "")}`;
  const outcome =
    error !== undefined
      ? ` → ${paint("red", failure)}`
      : value === undefined
        ? ""
        : ` → ${paint("cyan", shown(value))}`;
  const notes = tags.length > 0 ? paint("dim", `  (${tags.join(", ")})`) : "";
  return [
    ...(omitted ? [paint("dim", `${lead}… ${omitted} more`)] : []),
    `${lead}${short(visible(text), MAX_TEXT_LENGTH)}${outcome}${notes}`,
    ...steps.flatMap((inner) => stepLines(inner, indent, `${indent}  `, paint)),
  ];
}

function shown(value: Json): string {
  return short(visibleJson(value), MAX_VALUE_LENGTH);
}

function short(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).toWellFormed()}…` : text;
}

function verdictLines({ verdict, messages, requirements, lacking, stored }: Explanation, paint: Paint): string[] {
  const needs = requirements.map(({ rule, message, approvers, quorum }) => {
    const who = `${quorum} approver${quorum === 1 ? "" : "s"}${approvers ? ` from ${approvers.join(" or ")}` : ""}`;
    return `${rule} needs ${who}: ${message}`;
  });
  const reasons =
    verdict === "undecided"
      ? lacking.map((key) => `${key} is needed, and was not ${stored ? "stored" : "given"}.`)
      : [...messages, ...needs];
  const lines = [paint("bold", `Verdict: ${VERDICTS[verdict]}`), ...reasons.map((reason) => `  ${visible(reason)}`)];
  if (!stored) return lines;
  const { id, outcome, rules, why, shadow } = stored;
  const hits =
    rules.length > 0
      ? `, with ${rules.map((hit) => `${hit.id} (${hit.then}${hit.mode ? ", shadow" : ""})`).join(", ")}`
      : "";
  return [
    ...lines,
    visible(`Stored: ${id} is ${outcome}${hits}${shadow ? ", in shadow mode" : ""}.${why ? ` ${why}` : ""}`),
  ];
}
