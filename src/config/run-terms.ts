import { z } from "zod";
import { type Position, type Problem, ProblemsError } from "../base/problem.js";
import type { Names } from "../expr/types.js";
import { Compiler, RUN_VARS } from "./compiler.js";
import { dataMap, expression, list, listSection, name, positiveDuration, text, toolPattern } from "./fields.js";
import { endStatesOf } from "./policy.js";
import { endStateSchema } from "./policy-schema.js";
import type { RunTerms } from "./rulebook.js";
import { fit, type Path, pathText } from "./schema-issues.js";

export const runTermsSchema = z.strictObject({
  agent: text.describe("The identity that does the task."),
  user: z
    .union([text, z.strictObject({ id: text, roles: list(text).default([]) })])
    .optional()
    .describe("The person that the agent acts for: a name, or an id with roles. Default: the agent itself."),
  subject: dataMap.default({}).describe("What the task is about. Conditions see it as `run.subject`."),
  allow: list(toolPattern).optional().describe("Narrows the tools that the agent's policies allow."),
  may_change: list(
    z.strictObject({
      read: expression.describe("A record, such as desk.ticket('17')."),
      fields: list(name).optional().describe("Its fields that may change. Default: any."),
    }),
  )
    .optional()
    .describe("If given, a write to anything else is denied."),
  end_state: listSection(endStateSchema).describe("Checked against the live system when the run finishes."),
  on_failure: z.literal("undo").optional().describe("If the run fails, its writes are undone, newest first."),
  isolated: z.boolean().default(false).describe("For tests that reset the backend: shares nothing with other runs."),
  expire: positiveDuration.optional().describe("How long its token works. Default: `runs.expire`."),
});

/** Throws ProblemsError. In place of a file, each problem names a path in the value, such as `end_state[0].require`. */
export function parseRunTerms(value: unknown, names: Names): RunTerms {
  const at = (path: Path): Position => ({ file: pathText(path) || "terms", line: 1, column: 1 });
  const result = fit(runTermsSchema, value);
  if ("violations" in result) {
    throw new ProblemsError(
      result.violations.map(({ path, message, hint }) => ({ severity: "error", message, hint, at: at(path) })),
    );
  }
  const problems: Problem[] = [];
  const locate = (path: Path) => (offset: number, length: number) => ({ ...at(path), column: offset + 1, length });
  const compiler = new Compiler({ problems, at, locate }, names);
  const { agent, user, subject, allow, may_change, end_state, isolated, expire } = result.data;
  const terms = {
    agent,
    user: typeof user === "string" ? { id: user, roles: [] } : user,
    subject,
    allow: allow && compiler.patterns(["allow"], allow),
    mayChange: may_change?.map(({ read, fields }, index) => ({
      read: compiler.read(["may_change", index, "read"], read, RUN_VARS),
      fields,
    })),
    endState: endStatesOf(compiler, end_state),
    isolated,
    expireMs: expire,
  };
  if (problems.length > 0) throw new ProblemsError(problems);
  return terms;
}
