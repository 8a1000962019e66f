import type { JsonObject } from "../base/json.js";
import { type Parsed, parseSql } from "./parser.js";
import { nodeOf, someNode, walk } from "./tree.js";

/** Why a statement is not run, in words for whoever wrote it. */
export class StatementRefused extends Error {}

/** The tools of a `sql` upstream that take a statement. */
export type StatementTool = "query" | "execute";

/** Names that the rehearsal adds to a statement start with this. */
export const OWN_NAME = "readback.";

const WRITES = ["InsertStmt", "UpdateStmt", "DeleteStmt"];

/** The data-modifying statements in a tree, at any depth. */
export function writesIn(node: JsonObject): string[] {
  return [...walk(node)].flatMap(([key]) => (WRITES.includes(key) || key === "MergeStmt" ? [key] : []));
}

/** Why its syntax alone shows that a statement does more than read. */
export function whyNotRead({ type, node }: Parsed): string | undefined {
  if (type === "VariableShowStmt") return undefined;
  if (type !== "SelectStmt" && !(type === "ExplainStmt" && nodeOf(node.query, "SelectStmt")))
    return "it is not a SELECT, an EXPLAIN of one, or a SHOW";
  if (writesIn(node).length > 0) return "its WITH clause writes";
  if (someNode(node, (key) => key === "intoClause")) return "SELECT INTO creates a table";
  return someNode(node, (key) => key === "LockingClause") ? "FOR UPDATE and FOR SHARE lock rows" : undefined;
}

function whyNotWrite({ type, node }: Parsed): string | undefined {
  if (!WRITES.includes(type)) return "it is not an INSERT, UPDATE or DELETE";
  if (writesIn(node).length > 0) return "its WITH clause writes too";
  return someNode(node, (key) => key === "CurrentOfExpr") ? "there is no cursor for WHERE CURRENT OF" : undefined;
}

/** The one statement of `text`, if it is of a kind that the tool runs. Throws StatementRefused. */
export function statementFor(tool: StatementTool, text: string): Parsed {
  const parsed = parseSql(text);
  if ("error" in parsed) throw new StatementRefused(`The SQL could not be parsed: ${parsed.error}.`);
  const [statement, second] = parsed.statements;
  if (!statement || second)
    throw new StatementRefused(`Send exactly one statement. This text has ${parsed.statements.length}.`);
  const why = tool === "query" ? whyNotRead(statement) : whyNotWrite(statement);
  const does = tool === "query" ? "only reads" : "runs one INSERT, UPDATE or DELETE";
  if (why !== undefined) throw new StatementRefused(`This tool ${does}, and refuses this statement: ${why}.`);
  if (someNode(statement.node, (key, node) => key !== "sval" && Object.values(node).some(isOwnName)))
    throw new StatementRefused(`Names that start with "${OWN_NAME}" are reserved.`);
  return statement;
}

/** Why the tool refuses `text` whatever the database holds. The parser must be loaded. */
export function refusalOf(tool: StatementTool, text: string): string | undefined {
  try {
    statementFor(tool, text);
    return undefined;
  } catch (error) {
    if (error instanceof StatementRefused) return error.message;
    throw error;
  }
}

function isOwnName(value: unknown): boolean {
  return typeof value === "string" && value.startsWith(OWN_NAME);
}
