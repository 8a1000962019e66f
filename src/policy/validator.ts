import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import type { JsonObject } from "../base/json.js";
import { MULTIPLE_OF, relaxFormats } from "./schema-formats.js";
import { allParts } from "./schema-parts.js";
import { compilePattern } from "./schema-pattern.js";

// Ajv takes longer to load than all the rest of a start, and validating a call is synchronous.
const load = createRequire(import.meta.url);

/** Listing every error of a huge value would take more memory than the value does. */
const MAX_CHARS_FOR_ALL_ERRORS = 65_536;

/** What is wrong with a value; empty if it is valid. */
export type Validator = (value: JsonObject) => ErrorObject[];

type Dialect = "ajv" | "ajv/dist/2019.js" | "ajv/dist/2020.js";

/** Takes a normalized schema, and throws if it cannot be compiled. Nothing is coerced, filled in or fetched. */
export function compileValidator(schema: JsonObject): Validator {
  const firstError = compile(schema, false);
  let everyError: ValidateFunction | undefined;
  return (value) => {
    if (firstError(value)) return [];
    if (JSON.stringify(value).length > MAX_CHARS_FOR_ALL_ERRORS) return firstError.errors ?? [];
    everyError ??= compile(schema, true);
    everyError(value);
    return everyError.errors ?? [];
  };
}

function compile(schema: JsonObject, allErrors: boolean): ValidateFunction {
  const declared = typeof schema.$schema === "string" ? schema.$schema : "";
  const dialect = dialectOf(declared, schema);
  const options: Options = {
    allErrors,
    strict: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    logger: false,
    code: { regExp: Object.assign((pattern: string) => compilePattern(pattern), { code: "compilePattern" }) },
  };
  // An instance for each schema, so that one tool's `$id` never answers another's `$ref`.
  const ajv = new (load(dialect) as typeof Ajv)(options);
  // From 2019-09 on, `format` only annotates, and servers do take `date-time`s with no zone and `uuid`s with no dashes.
  if (dialect === "ajv" && declared && allParts(schema).some((part) => part.format !== undefined)) {
    (load("ajv-formats") as (ajv: Ajv) => void)(ajv);
    relaxFormats(ajv);
  }
  return ajv.removeKeyword("multipleOf").addKeyword(MULTIPLE_OF).compile(schema);
}

function dialectOf(declared: string, schema: JsonObject): Dialect {
  if (declared.includes("draft-0")) return "ajv";
  if (declared.includes("2019-09")) return "ajv/dist/2019.js";
  // MCP's default is 2020-12, where a list under `items` means nothing.
  return allParts(schema).some((part) => Array.isArray(part.items)) ? "ajv" : "ajv/dist/2020.js";
}
