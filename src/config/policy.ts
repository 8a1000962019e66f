import { basename } from "node:path";
import { ROW_FACTS } from "../expr/facts.js";
import type { Names } from "../expr/types.js";
import { CALL_VARS, type Compiler, RUN_VARS, withLets } from "./compiler.js";
import type { Document } from "./document.js";
import { type ConsequenceFile, type EndStateFile, policySchema } from "./policy-schema.js";
import type { EndState, Limit, Policy, Rule } from "./rulebook.js";
import { type Path, pathText } from "./schema-issues.js";

// An adapter does not see `messages`: what a call does, and whether it did it, never depends on what was said.
const RULE_VARS = [...CALL_VARS, ...ROW_FACTS, "messages"];
const END_STATE_VARS = [...RUN_VARS, "messages"];

/** Problems are left in the document. */
export function readPolicy(document: Document, lookups: Names["lookups"]): Policy | undefined {
  const file = document.parse(policySchema);
  if (!file) return undefined;
  const compiler = withLets(document, file.let, { lookups }, [...RULE_VARS, "item"]);
  checkIds(document, { rules: file.rules, limits: file.limits });
  checkIds(document, { end_state: file.end_state });
  const shadow = file.mode === "shadow";
  // What a shadow policy would grant or require is still checked for mistakes.
  const ifEnforced = <T>(items: T[]): T[] => (shadow ? [] : items);
  return {
    file: document.source.path,
    description: file.description ?? undefined,
    for: file.for && compiler.patterns(["for"], file.for),
    allow: ifEnforced(compiler.patterns(["allow"], file.allow)),
    resources: ifEnforced(compiler.patterns(["resources"], file.resources)),
    prompts: ifEnforced(compiler.patterns(["prompts"], file.prompts)),
    names: compiler.names,
    rules: file.rules.map((rule, index) => {
      const path = ["rules", index];
      if (rule.unless && rule.then !== "confirm") {
        document.report(
          path,
          '"unless" goes only with "then: confirm"',
          "remove it",
          document.keyAt([...path, "unless"]),
        );
      }
      return { ...ruleOf(document, compiler, path, rule, shadow), ...(rule.unless && { unless: rule.unless }) };
    }),
    limits: file.limits.map((limit, index) => ({
      ...ruleOf(document, compiler, ["limits", index], limit, shadow),
      sum: compiler.optional(["limits", index, "sum"], limit.sum, RULE_VARS),
      max: limit.max,
      per: limit.per === "run" ? "run" : { windowMs: limit.per },
      by: compiler.optional(["limits", index, "by"], limit.by, RULE_VARS),
    })),
    endState: ifEnforced(endStatesOf(compiler, file.end_state)),
    redact: file.redact.map(({ tools, fields }, index) => ({
      tools: compiler.patterns(["redact", index, "tools"], tools),
      fields,
    })),
  };
}

/** A limit's budget goes by its id and its file's name, which a trial copy of a policy in another folder has too. */
export function withShadowLimitsApart(policies: readonly Policy[]): Policy[] {
  const nameOf = ({ file }: Policy, { id }: Limit): string => `${basename(file)}/${id}`;
  const enforced = new Set(
    policies.flatMap((policy) => policy.limits.flatMap((limit) => (limit.shadow ? [] : nameOf(policy, limit)))),
  );
  return policies.map((policy) => ({
    ...policy,
    limits: policy.limits.map((limit) =>
      limit.shadow && enforced.has(nameOf(policy, limit)) ? { ...limit, apart: true } : limit,
    ),
  }));
}

export function endStatesOf(compiler: Compiler, states: readonly EndStateFile[]): EndState[] {
  return states.map((state, index) => {
    const path = ["end_state", index];
    const vars = state.for_each === undefined ? END_STATE_VARS : [...END_STATE_VARS, "item"];
    return {
      id: state.id ?? pathText(path),
      when: compiler.optional([...path, "when"], state.when, END_STATE_VARS),
      forEach: compiler.optional([...path, "for_each"], state.for_each, END_STATE_VARS),
      require: compiler.expression([...path, "require"], state.require, vars),
      message: compiler.optionalTemplate([...path, "message"], state.message, vars),
      at: compiler.at([...path, "id"]),
    };
  });
}

function ruleOf<File extends ConsequenceFile>(
  document: Document,
  compiler: Compiler,
  path: Path,
  file: File,
  inShadowPolicy: boolean,
): Rule & Pick<File, "then"> {
  const { id, then, approvers, quorum } = file;
  if (then !== "hold" && (approvers ?? quorum)) {
    const key = approvers ? "approvers" : "quorum";
    document.report(path, `"${key}" goes only with "then: hold"`, "remove it", document.keyAt([...path, key]));
  }
  if (id === "irreversible") {
    document.report([...path, "id"], "this id names the hold that an irreversible tool brings", "choose another");
  }
  return {
    id,
    then,
    tools: compiler.patterns([...path, "tools"], file.tools),
    when: compiler.optional([...path, "when"], file.when, RULE_VARS),
    message: compiler.optionalTemplate([...path, "message"], file.message, RULE_VARS),
    approvers,
    quorum: quorum ?? 1,
    shadow: inShadowPolicy || file.mode === "shadow",
    at: compiler.at([...path, "id"]),
  };
}

function checkIds(document: Document, sections: Record<string, readonly { id?: string }[]>): void {
  const lines = new Map<string, number>();
  for (const [section, items] of Object.entries(sections)) {
    for (const [index, { id }] of items.entries()) {
      if (id === undefined) continue;
      const path = [section, index, "id"];
      if (lines.has(id)) document.report(path, `the id "${id}" is used on line ${lines.get(id)} too`, "rename one");
      else lines.set(id, document.at(path).line);
    }
  }
}
