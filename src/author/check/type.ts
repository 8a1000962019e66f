import type { Json, JsonObject } from "../../base/json.js";
import type { SchemaView } from "../../expr/schema.js";
import { Duration, isMap, type Kind, kindOf, Optional, TypeValue, type Value } from "../../expr/values.js";

/** What is known of a value before there is one. Every part is optional, and `{}` knows nothing. */
export interface Type {
  kinds?: ReadonlySet<Kind>;
  /** Its value, where that is the same for every call. */
  constant?: Value;
  /** The only values that it can have. */
  choices?: readonly Value[];
  /** The type of a field; undefined if it has no such field. */
  field?: (name: string) => Type | undefined;
  fieldNames?: readonly string[];
  /** The type of a list's items, or of what an optional holds. */
  item?: () => Type;
  origin?: Origin;
  /** An argument that reads as null when it is left out. */
  mayBeLeftOut?: boolean;
  /** An argument that every call has. */
  alwaysThere?: boolean;
}

/** Arguments are validated, so their schema is a fact. An output schema is only what the upstream says. */
export interface Origin {
  owner: string;
  role: "arguments" | "builtin" | "output";
}

export const ANY: Type = {};
export const BOOL = ofKinds("bool");

export function ofKinds(...kinds: Kind[]): Type {
  return { kinds: new Set(kinds) };
}

export function constant(value: Value): Type {
  const type = { ...ofKinds(kindOf(value)), constant: value };
  return isMap(value)
    ? { ...type, field: (name) => (Object.hasOwn(value, name) ? constant(value[name] ?? null) : ANY) }
    : type;
}

export function listOf(item: () => Type): Type {
  return { ...ofKinds("list"), item };
}

export function either(a: Type, b: Type): Type {
  return a.kinds && b.kinds ? ofKinds(...a.kinds, ...b.kinds) : ANY;
}

export function mayBe({ kinds }: Type, ...wanted: Kind[]): boolean {
  return kinds === undefined || wanted.some((kind) => kinds.has(kind));
}

/** One value of each kind. Trying an operator on these says what it takes and gives, with no second table to keep. */
export const SAMPLES: Record<Kind, Value> = {
  null: null,
  bool: true,
  int: 1n,
  double: 1.5,
  string: "2025-10-01",
  list: [],
  map: {},
  timestamp: new Date(0),
  duration: new Duration(1),
  optional: new Optional(undefined),
  type: new TypeValue("type"),
};

export function kindsOf({ kinds }: Type): Kind[] {
  return kinds ? [...kinds] : Object.values(SAMPLES).map(kindOf);
}

const SCHEMA_KINDS: Record<string, Kind> = {
  null: "null",
  boolean: "bool",
  integer: "double",
  number: "double",
  string: "string",
  array: "list",
  object: "map",
};

const COMBINERS = ["$ref", "allOf", "anyOf", "oneOf"];

/** `validated` is for the arguments as a whole, which no rule sees unless they fit. */
export function fromSchema(schema: SchemaView, origin: Origin, validated = false): Type {
  // A part that only points at others adds no form of its own. Any other that is silent allows everything.
  const forms = schema.parts.filter((part) => !COMBINERS.some((key) => key in part) || "type" in part);
  const whole = <T>(each: (form: JsonObject) => T[] | undefined): T[] | undefined =>
    forms.length > 0 && forms.every(each) ? forms.flatMap((form) => each(form) ?? []) : undefined;
  const kinds = whole(({ type }) =>
    type === undefined
      ? undefined
      : [type].flat().flatMap((name) => (typeof name === "string" && SCHEMA_KINDS[name]) || []),
  );
  return {
    kinds: kinds?.length ? new Set(kinds) : undefined,
    choices: whole(choicesIn),
    origin,
    fieldNames: schema.fieldNames,
    item: () => fromSchema(schema.item(), origin),
    field(name) {
      const field = schema.field(name);
      const requiring = schema.parts.filter(({ required }) => Array.isArray(required) && required.includes(name));
      const optional = origin.role === "arguments" && schema.fieldNames.includes(name) && requiring.length === 0;
      return (
        field && {
          ...fromSchema(field, origin),
          mayBeLeftOut: optional && (field.default ?? null) === null,
          alwaysThere: validated && requiring.length > 0 && requiring[0] === schema.parts[0],
        }
      );
    },
  };
}

function choicesIn(form: JsonObject): Json[] | undefined {
  if (Array.isArray(form.enum)) return form.enum;
  if (form.const !== undefined) return [form.const];
  return form.type === "null" ? [] : undefined;
}
