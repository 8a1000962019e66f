import { isDeepStrictEqual } from "node:util";
import { isObject, type Json } from "../base/json.js";
import { fail } from "./failure.js";
import { SchemaView } from "./schema.js";
import { textOf } from "./span.js";
import { type Node } from "./tree.js";
import type { Context } from "./types.js";
import { describe, isMap, isNumber, member, type Value } from "./values.js";

/** A field that is not there. `has`, `.?` and `default` can see it; any other use calls `read`. */
export abstract class Absent {
  abstract read(): Value;
  abstract field(key: Value, node: Node & { of: Node }): Absent;
}

/** A field that no schema declares, so reading it is an error. */
export class Missing extends Absent {
  constructor(
    private readonly holder: Value,
    private readonly node: Node & { of: Node },
  ) {
    super();
  }

  read(): never {
    const { holder, node } = this;
    if (isMap(holder)) return fail("no such field", node);
    if (Array.isArray(holder)) return fail("the list has no such item", node);
    return fail(`${node.of.span === node.span ? "its parent" : textOf(node.of)} is ${describe(holder)}`, node);
  }

  field(): Absent {
    return this;
  }
}

/** An optional argument that the caller left out. */
export class OmittedArgument extends Absent {
  constructor(
    private readonly schema: SchemaView,
    private readonly value: Value = schema.default ?? null,
  ) {
    super();
  }

  read(): Value {
    return this.value;
  }

  field(key: Value, node: Node & { of: Node }): Absent {
    const value = member(this.value, key);
    if (value !== undefined && isNumber(key)) return new OmittedArgument(this.schema.item(), value);
    const schema = typeof key === "string" ? this.schema.field(key) : undefined;
    return schema || value !== undefined
      ? new OmittedArgument(schema ?? UNKNOWN, value)
      : new Missing(this.value, node);
  }
}

const UNKNOWN = SchemaView.of();
const argumentSchemas = new WeakMap<Context, Map<Value, SchemaView>>();

/** Parts of the arguments are known by identity, so it does not matter which `let` or macro they came through. */
export function absentFrom(holder: Value, key: Value, node: Node & { of: Node }, context: Context): Absent {
  let schemas = argumentSchemas.get(context);
  if (schemas === undefined) {
    argumentSchemas.set(context, (schemas = new Map()));
    index(context.vars.args, SchemaView.of(context.argsSchema), schemas);
    // The item of a `for_each` is a copy, which may have been through the store.
    const { item } = context.vars;
    const original = isObject(item) ? [...schemas].find(([part]) => isDeepStrictEqual(part, item)) : undefined;
    if (original) index(item, original[1], schemas);
  }
  const schema = typeof key === "string" ? schemas.get(holder)?.field(key) : undefined;
  return schema ? new OmittedArgument(schema) : new Missing(holder, node);
}

function index(value: Json | undefined, schema: SchemaView, into: Map<Value, SchemaView>): void {
  if (Array.isArray(value)) {
    const items = schema.item();
    for (const item of value) index(item, items, into);
  } else if (isObject(value)) {
    into.set(value, schema);
    for (const [key, field] of Object.entries(value)) {
      if (typeof field === "object") index(field, schema.field(key) ?? UNKNOWN, into);
    }
  }
}
