import { type KyselyPlugin, type OperationNode, AliasNode, SelectModifierNode, SelectQueryNode } from "kysely";

const FOR_UPDATE = SelectModifierNode.create("ForUpdate");
const COLUMNS = new Set(["ReferenceNode", "ColumnNode", "SelectAllNode"]);

/** Adds `for update` to every select of plain columns from one table, so that reading a row and then writing it is safe. */
export const lockRowsRead: KyselyPlugin = {
  transformQuery: ({ node }) =>
    SelectQueryNode.is(node) && readsRows(node) ? { ...node, endModifiers: [FOR_UPDATE] } : node,
  transformResult: ({ result }) => Promise.resolve(result),
};

function readsRows(query: SelectQueryNode): boolean {
  const { from, selections = [], joins, groupBy, having, setOperations, frontModifiers, endModifiers } = query;
  if (joins || groupBy || having || setOperations || frontModifiers || endModifiers || query.with) return false;
  const [table, ...others] = from?.froms ?? [];
  if (!table || others.length > 0 || unaliased(table).kind !== "TableNode") return false;
  return selections.every(({ selection }) => COLUMNS.has(unaliased(selection).kind));
}

function unaliased(node: OperationNode): OperationNode {
  return AliasNode.is(node) ? node.node : node;
}
