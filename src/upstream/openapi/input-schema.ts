import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import { listIn, objectIn, resolved, stringsIn, targetOf, Unsupported } from "./document.js";

/** How many subschemas one tool may draw in by reference. The nearest come first, and the rest keep only their type. */
const MAX_REFERRED_PARTS = 250;
const MAX_DEPTH = 200;
const MAX_DESCRIPTION_LENGTH = 400;

const words = (list: string): ReadonlySet<string> => new Set(list.split(" "));
const TYPES = words("string number integer boolean array object null");
const COPIED = words(
  "enum const default format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minProperties maxProperties",
);
const ONE_SCHEMA = words("items additionalProperties propertyNames");
const SCHEMA_LISTS = words("allOf anyOf oneOf prefixItems");
const SCHEMA_MAPS = words("properties patternProperties");

export type Argument = { argument: string; required: boolean; description: string; schema: Json };

/**
 * A tool's arguments as one JSON Schema that stands alone. What is referred to once is written in place, and the rest
 * under `$defs`, so recursion and reuse add nothing. Throws Unsupported.
 */
export function inputSchemaOf(document: JsonObject, args: readonly Argument[]): JsonObject {
  const properties = args.map(({ argument, schema, description }) => {
    const own = resolved(document, schema);
    return [argument, description ? { ...own, description } : own] as const;
  });
  const required = args.filter((each) => each.required).map(({ argument }) => argument);
  const roots = properties.map(([, schema]) => schema);
  const converter = new Converter(document, countReferences(document, roots));
  return {
    type: "object",
    properties: Object.fromEntries(properties.map(([name, schema]) => [name, converter.convert(schema, 0)])),
    ...(required.length > 0 && { required }),
    ...(converter.names.size > 0 && { $defs: converter.definitions }),
  };
}

/** How often each reference is used, of those that fit the limit. */
function countReferences(document: JsonObject, roots: Json[]): Map<string, number> {
  const uses = new Map<string, number>();
  const found: string[] = [];
  const visit = (schema: Json, depth: number): number => {
    if (!isObject(schema)) return 0;
    if (depth > MAX_DEPTH) throw new Unsupported(`its schema is nested more than ${MAX_DEPTH} levels deep`);
    if (typeof schema.$ref === "string") found.push(schema.$ref);
    return subschemas(schema).reduce<number>((parts, inner) => parts + visit(inner, depth + 1), 1);
  };
  for (const root of roots) visit(root, 0);
  let parts = 0;
  for (const ref of found) {
    const count = uses.get(ref);
    if (count !== undefined) uses.set(ref, count + 1);
    else if (parts < MAX_REFERRED_PARTS) {
      uses.set(ref, 1);
      parts += visit(targetOf(document, ref), 0);
    }
  }
  return uses;
}

function subschemas(schema: JsonObject): Json[] {
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (SCHEMA_MAPS.has(keyword)) return Object.values(objectIn(value));
    return SCHEMA_LISTS.has(keyword) || ONE_SCHEMA.has(keyword) ? value : [];
  });
}

class Converter {
  readonly names = new Map<string, string>();
  readonly definitions: JsonObject = {};

  constructor(
    private readonly document: JsonObject,
    private readonly uses: ReadonlyMap<string, number>,
  ) {}

  convert(schema: Json, depth: number): JsonObject {
    if (!isObject(schema)) return {};
    const inner = (value: Json): Json => (typeof value === "boolean" ? value : this.convert(value, depth + 1));
    const own = typeof schema.$ref === "string" ? this.referred(schema.$ref, depth) : {};
    const converted: JsonObject = {};
    for (const [keyword, value] of Object.entries(schema)) {
      if (COPIED.has(keyword)) converted[keyword] = value;
      else if (ONE_SCHEMA.has(keyword)) converted[keyword] = inner(value);
      else if (SCHEMA_MAPS.has(keyword)) {
        const fields = Object.entries(objectIn(value));
        converted[keyword] = Object.fromEntries(fields.map(([name, field]) => [name, inner(field)]));
      } else if (SCHEMA_LISTS.has(keyword) && listIn(value).length > 0) {
        // The alternatives of real files overlap, and servers take what fits several.
        converted[keyword === "oneOf" && !schema.anyOf ? "anyOf" : keyword] = listIn(value).map(inner);
      }
    }
    const types = stringsIn([schema.type ?? []].flat()).filter((type) => TYPES.has(type));
    const required = stringsIn(schema.required).filter((name) => !this.isReadOnly(schema, name));
    if (required.length > 0) converted.required = required;
    const whole = {
      ...(types.length > 0 && { type: types.length === 1 ? (types[0] ?? null) : types }),
      ...(Object.keys(converted).some((keyword) => keyword in own)
        ? { allOf: [own, converted] }
        : { ...own, ...converted }),
    };
    return {
      ...(schema.nullable === true || schema["x-nullable"] === true ? orNull(whole) : whole),
      ...(typeof schema.description === "string" && { description: cut(schema.description, MAX_DESCRIPTION_LENGTH) }),
      ...(schema.readOnly === true && { readOnly: true }),
    };
  }

  private referred(ref: string, depth: number): JsonObject {
    const target = resolved(this.document, { $ref: ref });
    const uses = this.uses.get(ref);
    if (uses === undefined)
      return this.convert({ type: target.type ?? null, nullable: target.nullable ?? null }, depth);
    const direct = targetOf(this.document, ref);
    if (uses === 1 && depth < MAX_DEPTH) return this.convert(direct, depth);
    let name = this.names.get(ref);
    if (name === undefined) {
      name = ref.slice(ref.lastIndexOf("/") + 1).replaceAll(/[^\w.-]/g, "_");
      while (name in this.definitions) name += "_";
      this.names.set(ref, name);
      this.definitions[name] = {};
      this.definitions[name] = this.convert(direct, 0);
    }
    return { $ref: `#/$defs/${name}` };
  }

  /** Such a field is required only in responses. */
  private isReadOnly({ properties }: JsonObject, name: string): boolean {
    const field = objectIn(objectIn(properties)[name]);
    return field.readOnly === true || resolved(this.document, field).readOnly === true;
  }
}

function orNull(schema: JsonObject): JsonObject {
  const isComposed = ["$ref", "allOf", "anyOf", "oneOf", "const"].some((keyword) => keyword in schema);
  if (isComposed) return { anyOf: [schema, { type: "null" }] };
  const adding = (values: Json, value: Json): Json[] => [...new Set([...[values].flat(), value])];
  return {
    ...schema,
    ...(schema.type !== undefined && { type: adding(schema.type, "null") }),
    ...(schema.enum !== undefined && { enum: adding(schema.enum, null) }),
  };
}
