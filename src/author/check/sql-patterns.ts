import type { Problem } from "../../base/problem.js";
import { positionOf } from "../../expr/compile.js";
import { letAt, pathOf, walkThroughLets } from "../../expr/mentions.js";
import { SchemaView } from "../../expr/schema.js";
import type { Node } from "../../expr/tree.js";
import type { Expression, Names } from "../../expr/types.js";
import type { CatalogTool } from "../../policy/catalog.js";

const PATTERN_TESTS = ["matches", "find_all", "startsWith", "endsWith", "contains"];

/** A warning if the condition tests the text of a tool's SQL. `select 1; update …` passes most such tests. */
export function patternsOnSql(when: Expression | undefined, names: Names, tools: readonly CatalogTool[]): Problem[] {
  const [argument] = tools.flatMap(sqlArguments);
  if (!when || argument === undefined) return [];
  const isTest = (node: Node): boolean => "name" in node && node.kind !== "name" && PATTERN_TESTS.includes(node.name);
  const holds = (tree: Node, test: (node: Node) => boolean): boolean => {
    let found = false;
    walkThroughLets(tree, names, (node) => {
      found ||= test(node);
      return node.kind === "call" && node.name === "sql" ? [] : undefined;
    });
    return found;
  };
  const isText = (node: Node): boolean => pathOf(node)?.join(".") === `args.${argument}`;
  const testsText = (node: Node): boolean =>
    (isTest(node) || (node.kind === "call" && letAt(node, [], names) !== undefined && holds(node, isTest))) &&
    holds(node, isText);
  if (!holds(when.tree, testsText)) return [];
  return [
    {
      severity: "warning",
      message: `this matches a pattern against SQL (args.${argument}), which a comment or a second statement gets past`,
      hint: `ask the parser, as in sql(args.${argument}).read_only`,
      at: positionOf(when, when.tree),
    },
  ];
}

function sqlArguments({ name, definition }: CatalogTool): string[] {
  const isAboutSql = /sql/i.test(`${name} ${JSON.stringify(definition.description ?? "")}`);
  const fields = SchemaView.of(definition.inputSchema)?.fieldNames ?? [];
  return fields.filter((field) => /sql/i.test(field) || (isAboutSql && /^(query|statement)$/.test(field)));
}
