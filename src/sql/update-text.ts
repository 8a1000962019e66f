import { setClause } from "./assignments.js";
import { type Parsed, type Token, tokensOf } from "./parser.js";
import { nodeOf, someNode, textOf } from "./tree.js";

// libpg-query cannot turn a tree back into text, so parts of an UPDATE are found among its tokens.

const CLAUSES = ["from", "where", "returning"];

/** Adds `range` to an UPDATE's FROM, and `condition` to its WHERE. */
export function withJoin({ text }: Parsed, range: string, condition: string): string {
  const bytes = Buffer.from(text);
  const clauses = clausesOf(tokensOf(text));
  const [from, where, returning] = CLAUSES.map((word) => clauses.find((token) => token.word === word));
  const end = returning?.start ?? bytes.length;
  return [
    bytes.subarray(0, where?.start ?? end),
    `${from ? "," : "from"} ${range} where ${condition} and (`,
    where ? bytes.subarray(where.end, end) : "true",
    ")",
    bytes.subarray(end),
  ].join("\n");
}

/** The text of each `column = expression` of an UPDATE that can be evaluated on the old row alone. */
export function setExpressions({ type, node, text }: Parsed): [column: string, expression: string][] {
  if (type !== "UpdateStmt") return [];
  const readsOthers = node.fromClause !== undefined || node.withClause !== undefined;
  const bytes = Buffer.from(text);
  const tokens = tokensOf(text);
  const ends = [...clausesOf(tokens), ...tokens.filter(({ word, depth }) => word === "," && depth === 0)];
  return setClause(node).flatMap(({ name, val, indirection, location }): [string, string][] => {
    if (indirection || nodeOf(val, "MultiAssignRef") || nodeOf(val, "SetToDefault")) return [];
    if (readsOthers && someNode(val, (key) => key === "ColumnRef" || key === "SubLink")) return [];
    const equals = tokens.find(({ start, word }) => start > Number(location) && word === "=");
    if (!equals) return [];
    const end = Math.min(bytes.length, ...ends.map(({ start }) => start).filter((start) => start > equals.start));
    return [[textOf(name), bytes.subarray(equals.end, end).toString()]];
  });
}

/** A keyword is a name after a dot or AS, and FROM also ends IS DISTINCT FROM. */
function clausesOf(tokens: Token[]): Token[] {
  const clauses = tokens.filter(
    ({ word, depth }, at) =>
      depth === 0 && CLAUSES.includes(word) && ![".", "as", "distinct"].includes(tokens[at - 1]?.word ?? ""),
  );
  const returning = clauses.findIndex(({ word }) => word === "returning");
  return returning === -1 ? clauses : clauses.slice(0, returning + 1);
}
