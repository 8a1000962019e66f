import { isObject, type Json, type JsonObject } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import { REDACTED } from "../redaction/fields.js";
import type { CatalogTool } from "./catalog.js";
import { mapOf, topLevelParts } from "./schema-parts.js";

/** From every entry of the tool, since a call may be refused before it is known which applies. */
function secretPaths({ entries, adapter }: CatalogTool): string[] {
  return [...entries, adapter.undescribed].flatMap(({ secretArgs }) => secretArgs);
}

/** The values of a call's `secret_args`, and of undeclared arguments whose names look like a misspelling of one. */
export function secretsIn(args: JsonObject, tool: CatalogTool): Json[] {
  const paths = secretPaths(tool).map((path) => path.split("."));
  if (paths.length === 0) return [];
  const secrets = paths.flatMap((path) => valuesAt(args, path));
  const names = paths.map((path) => (path.at(-1) ?? "").toLowerCase());
  mapUndeclared(args, tool, (value, given) => {
    const name = given.slice(0, 200).toLowerCase();
    if (names.some((each) => name.includes(each)) || didYouMean(name, names)) secrets.push(value);
    return value;
  });
  return secrets;
}

/**
 * What is kept of arguments that the schema refused. A secret or a redacted field may stand under any wrong name,
 * so if the tool has either, only the names of its undeclared arguments are kept.
 */
export function refusedArguments(
  args: JsonObject,
  tool: CatalogTool,
  redacted: readonly string[],
  onRemove?: (value: Json) => void,
): JsonObject {
  return redacted.length + secretPaths(tool).length === 0
    ? args
    : mapUndeclared(args, tool, (value) => (onRemove?.(value), REDACTED));
}

function mapUndeclared(args: JsonObject, tool: CatalogTool, change: (value: Json, name: string) => Json): JsonObject {
  const inObject = (object: JsonObject, declared: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(object).map(([name, value]) => [
        name,
        Object.hasOwn(declared, name) ? visit(value, declared[name]) : change(value, name),
      ]),
    );
  const visit = (value: Json, schema: Json | undefined): Json => {
    if (!isObject(schema)) return value;
    if (Array.isArray(value)) return value.map((item) => visit(item, schema.items));
    return isObject(value) && isObject(schema.properties) ? inObject(value, schema.properties) : value;
  };
  const parts = topLevelParts(tool.definition.inputSchema);
  return inObject(args, Object.fromEntries(parts.flatMap((part) => Object.entries(mapOf(part.properties)))));
}

/** Text where the path expects an object may hold the secret too, as JSON or as `user:password`. */
function valuesAt(value: Json, [name, ...rest]: string[]): Json[] {
  if (name === undefined || typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, [name, ...rest]));
  return isObject(value) && Object.hasOwn(value, name) ? valuesAt(value[name] ?? null, rest) : [];
}
