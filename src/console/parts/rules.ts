import { basename } from "node:path";
import { formatDuration } from "../../base/duration.js";
import { cut } from "../../base/visible.js";
import type { Limit, Rule } from "../../config/rulebook.js";
import type { Guard } from "../../guard/guard.js";
import type { Call } from "../../model/call.js";
import type { Action, Identity } from "../../model/receipt.js";
import { appliesTo } from "../../policy/access.js";
import { allHiddenFields } from "../../redaction/lookups.js";
import { redactTerms } from "../../redaction/record.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { type Content, html, joined } from "../html.js";
import { code, type Step } from "./blocks.js";
import { badge, RULE, type Status, status } from "./status.js";
import { multiline } from "./values.js";
import { number, plural } from "./words.js";

export function lookOf(then: Action, shadow: boolean): Status {
  return shadow ? status(`shadow: would ${RULE[then].label}`, "plain", "dash") : RULE[then];
}

export const isLimit = (rule: Rule | Limit): rule is Limit => "max" in rule;

export function allowance({ max, sum, per }: Limit): string {
  return `${sum ? number(max) : plural(max, "call")} per ${per === "run" ? per : formatDuration(per.windowMs)}`;
}

export function conditionOf(guard: Guard, agent: Identity, { when }: Rule | Limit): Content {
  if (!when) return undefined;
  const hidden = allHiddenFields(guard.access({ agent }), guard.rulebook);
  const source = redactTerms({ when: when.source }, hidden).when;
  const text = maskSecrets(typeof source === "string" ? source : JSON.stringify(source), guard.settings.secrets);
  return html`When ${code(cut(text.replaceAll(/\s*\n\s*/g, " "), 1000))}`;
}

/** The rules and limits that a call matched, each as it stood in the files that judged it. */
export async function hitSteps(guard: Guard, call: Call): Promise<Step[]> {
  if (call.rules.length === 0) return [];
  const rulebook = await guard.rulebookOf(call.rulebook).catch(() => undefined);
  const policies = rulebook?.policies.filter((policy) => appliesTo(policy, call.agent)) ?? [];
  return call.rules.map(({ id, then, mode, message, error }) => {
    const look = lookOf(then, mode === "shadow");
    // Two policies may use one id, and a hit does not say which it came from.
    const sources = policies.flatMap(({ file, rules, limits }) =>
      [...rules, ...limits].filter((each) => each.id === id).map((rule) => ({ file, rule })),
    );
    const source = sources.length === 1 ? sources[0] : undefined;
    const said = error === undefined ? message : `It could not be evaluated: ${error}`;
    const lines = [
      said && multiline(cut(said, 2000)),
      source && conditionOf(guard, call.agent, source.rule),
      source && isLimit(source.rule) && usage(call, source.file, source.rule),
    ];
    return { look, title: [code(id), badge(look)], detail: joined(lines.filter(Boolean), html`<br />`) };
  });
}

function usage(call: Call, file: string, limit: Limit): Content {
  const [, used] =
    Object.entries(call.usage ?? {}).find(([key]) => key.startsWith(`${basename(file)}/${limit.id}/`)) ?? [];
  return used !== undefined && `${number(used)} of ${allowance(limit)} had been used.`;
}
