import type { Problem } from "../../base/problem.js";
import { positionOf } from "../../expr/compile.js";
import type { Node } from "../../expr/tree.js";
import type { Expression } from "../../expr/types.js";

export interface Complaint extends Omit<Problem, "at"> {
  /** It does no harm, as under `has`, so it counts only if the node is wrong wherever it is used. */
  harmless?: boolean;
}

/** One visit to a node. A rule is visited once for each of its tools, and a `let` for each use. */
export interface Visit {
  expression: Expression;
  node: Node;
  complaint: Complaint | undefined;
  /** Whether every call reaches this node. */
  certain: boolean;
}

/** What is wrong for some tools and right for others is an error only if nothing guards it. */
export function problemsFrom(visits: readonly Visit[]): Problem[] {
  const fine = new Set(visits.filter(({ complaint }) => !complaint).map(({ node }) => node));
  const problems = new Map<Node, Problem>();
  for (const { expression, node, complaint, certain } of visits) {
    if (!complaint || (complaint.harmless && fine.has(node))) continue;
    const severity = fine.has(node) && !certain ? "warning" : complaint.severity;
    if (problems.has(node) && (severity === "warning" || problems.get(node)?.severity === "error")) continue;
    problems.set(node, {
      severity,
      message: complaint.message,
      hint: complaint.hint,
      at: positionOf(expression, node),
    });
  }
  return [...problems.values()];
}
