import { unescape } from "node:querystring";
import { isObject, type Json, type JsonObject } from "../base/json.js";

const NO_SCHEMA = {};
const views = new WeakMap<JsonObject, SchemaView>();

/** What a JSON Schema says of one place in a value, with `$ref`, `allOf`, `anyOf` and `oneOf` spread out. */
export class SchemaView {
  /** Every subschema that may apply here. */
  readonly parts: readonly JsonObject[];
  private readonly declared = new Map<string, SchemaView>();

  /** The view of a whole schema. With none, the view that knows nothing. */
  static of(schema: JsonObject = NO_SCHEMA): SchemaView {
    let view = views.get(schema);
    if (view === undefined) views.set(schema, (view = new SchemaView(schema, [schema])));
    return view;
  }

  private constructor(
    private readonly root: JsonObject,
    schemas: readonly (Json | undefined)[],
  ) {
    const parts = new Set(schemas.filter(isObject));
    // A Set's iterator visits what is added meanwhile, and nothing twice, so a schema may refer to itself.
    for (const { $ref, allOf, anyOf, oneOf, then, else: otherwise } of parts) {
      const more = [referredTo(root, $ref), allOf, anyOf, oneOf, then, otherwise].flatMap((part) => part ?? []);
      for (const part of more) if (isObject(part)) parts.add(part);
    }
    this.parts = [...parts];
  }

  get fieldNames(): string[] {
    return [...new Set(this.parts.flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : [])))];
  }

  get default(): Json | undefined {
    return this.parts.find((part) => part.default !== undefined)?.default;
  }

  /** Undefined if the schema lists the fields and this is not one of them. */
  field(name: string): SchemaView | undefined {
    const known = this.declared.get(name);
    if (known) return known;
    const schemas = this.parts.flatMap(({ properties }) =>
      isObject(properties) && Object.hasOwn(properties, name) ? [properties[name]] : [],
    );
    if (schemas.length > 0) return this.declared.set(name, new SchemaView(this.root, schemas)).get(name);
    const others = this.parts.flatMap((part) => part.additionalProperties || (part.patternProperties ? true : []));
    const listsFields = this.parts.some(({ properties }) => isObject(properties));
    return others.length > 0 || !listsFields ? new SchemaView(this.root, others) : undefined;
  }

  item(): SchemaView {
    return new SchemaView(
      this.root,
      this.parts.flatMap(({ items = [], prefixItems = [] }) => [items, prefixItems].flatMap((schema) => schema)),
    );
  }
}

/** What a `$ref` that is a JSON Pointer into the same schema points at. */
export function referredTo(root: JsonObject, ref: Json | undefined): Json | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let target: Json | undefined = root;
  for (const step of ref.split("/").slice(1)) {
    const key = unescape(step).replaceAll("~1", "/").replaceAll("~0", "~");
    if (Array.isArray(target)) target = target[Number(key)];
    else target = isObject(target) && Object.hasOwn(target, key) ? target[key] : undefined;
  }
  return target;
}
