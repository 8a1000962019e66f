import type { JsonObject } from "../../base/json.js";
import { SchemaView } from "../../expr/schema.js";
import type { Operation } from "../../upstream/openapi/operations.js";
import { member } from "../init/spelling.js";
import { typesOf } from "../init/tool.js";
import type { Lookups } from "./lookups.js";
import { nounOf, routeOf, type Routes } from "./routes.js";
import { keyFor, recordIn } from "./shapes.js";

/** The fields that a write sends. */
export interface Sent {
  view: SchemaView;
  /** The expression that holds them. */
  at: string;
  /** What they describe, as its path calls it. */
  noun: string[];
  /** The field of the body that wraps them. */
  wrapper?: string | undefined;
}

/** An operation that writes, with all that its checks are drafted from. */
export interface Write {
  operation: Operation;
  route: string[];
  noun: string[];
  /** The expressions of its path's variables, in order. */
  keys: string[];
  sent: Sent;
  routes: Routes;
  lookups: Lookups;
}

/** The read-back of one write. */
export interface Draft {
  checks: JsonObject[];
  idempotent?: boolean;
  undo?: JsonObject[];
}

export const template = (expression: string): string => `\${${expression}}`;
export const variablesOf = ({ parameters }: Operation) => parameters.filter((each) => each.in === "path");

export function writeOf(operation: Operation, routes: Routes, lookups: Lookups): Write {
  const noun = nounOf(operation);
  const keys = variablesOf(operation).map(({ argument }) => member("args", argument));
  const body = routes.body(operation);
  const { view, wrapper } = body.fieldNames.length === 1 ? recordIn(body, noun) : { view: body, wrapper: undefined };
  const at = wrapper === undefined ? "args.body" : member("args.body", wrapper);
  return { operation, route: routeOf(operation), noun, keys, sent: { view, at, noun, wrapper }, routes, lookups };
}

/** The field of `record` that names it in the last variable of an operation's path. */
export function keyIn(record: SchemaView, operation: Operation): ReturnType<typeof keyFor> {
  const variable = variablesOf(operation).at(-1);
  if (!variable) return undefined;
  const types = typesOf(SchemaView.of(operation.tool.inputSchema).field(variable.argument));
  return keyFor({ ...variable, takesText: types.length === 0 || types.includes("string") }, record, nounOf(operation));
}
