import type { JsonObject } from "../base/json.js";
import { type Position, ProblemsError } from "../base/problem.js";
import { loadParser } from "../sql/parser.js";
import { parseCel } from "./cel.js";
import { parseJsonLogic } from "./json-logic.js";
import { ExpressionSyntaxError } from "./syntax-error.js";
import { type Node, walk } from "./tree.js";
import type { Expression, Locate } from "./types.js";

/** A string is CEL and an object is JSON Logic. Throws ProblemsError. */
export function compileExpression(source: string | JsonObject, locate?: Locate): Expression {
  try {
    const tree = typeof source === "string" ? parseCel(source) : parseJsonLogic(source);
    const mentions = mentionsIn(tree);
    // Evaluation cannot wait, so whoever evaluates waits for this first.
    if (mentions.has("sql")) void loadParser();
    return { source, locate, mentions, tree };
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError) && !(error instanceof RangeError)) throw error;
    const { message, hint, start, end } =
      error instanceof ExpressionSyntaxError
        ? error
        : new ExpressionSyntaxError("the expression is nested too deeply", 0, 1);
    const at = (locate ?? locateWithin(source))(start, Math.max(1, end - start));
    throw new ProblemsError([{ severity: "error", message, hint, at }]);
  }
}

/** For text that comes from no file. */
export function locateWithin(source: string | JsonObject): Locate {
  const whole = typeof source === "string" ? source : JSON.stringify(source);
  return (offset, length) => {
    const before = whole.slice(0, offset).split("\n");
    const line = before.length;
    return { file: "", line, column: (before.at(-1)?.length ?? 0) + 1, length, text: whole.split("\n")[line - 1] };
  };
}

/** A node's position in its file: its own name if it has one, else all of it. JSON Logic is placed as a whole. */
export function positionOf({ source, locate = locateWithin(source) }: Expression, node: Node): Position {
  if (typeof source !== "string") return locate(0, JSON.stringify(source).length);
  const { start, end, focus } = node.kind === "field" ? node.key.span : node.span;
  return "name" in node ? locate(focus, node.name.length) : locate(start, end - start);
}

function mentionsIn(tree: Node): Set<string> {
  const mentions = new Set<string>();
  walk(tree, (node, bound) => {
    if (node.kind === "call" || (node.kind === "name" && !bound.includes(node.name))) mentions.add(node.name);
    return undefined;
  });
  return mentions;
}
