import type { Json, JsonObject } from "../../base/json.js";
import { objectIn, resolved, stringsIn, textIn, Unsupported } from "./document.js";
import { type Style, styleOf } from "./parameters.js";

export interface Body {
  format: "json" | "form" | "multipart" | "text";
  mediaType: string;
  required: boolean;
  description: string;
  schema: Json;
  /** The fields of a form for which the file gives a style. */
  styles: ReadonlyMap<string, Style>;
}

const JSON_TYPE = "application/json";
const FORM_TYPE = "application/x-www-form-urlencoded";
const MULTIPART_TYPE = "multipart/form-data";

/** In order of preference. */
const FORMATS: [RegExp, Body["format"]][] = [
  [/^application\/json\b(?!-)/i, "json"],
  [/^application\/merge-patch\+json/i, "json"],
  [/^[^;]*[/+]json\b|^(?:\*|application)\/\*/i, "json"],
  [/^application\/x-www-form-urlencoded/i, "form"],
  [/^multipart\/form-data/i, "multipart"],
  [/^text\//i, "text"],
];

/** The request body of an operation, if it takes one. Throws Unsupported. */
export function bodyOf(document: JsonObject, operation: JsonObject, parameters: JsonObject[]): Body | undefined {
  const declared =
    "swagger" in document
      ? swaggerBody(stringsIn(operation.consumes ?? document.consumes), parameters)
      : resolved(document, operation.requestBody);
  const content = objectIn(declared.content);
  const types = Object.keys(content);
  if (types.length === 0) return undefined;
  for (const [pattern, format] of FORMATS) {
    const type = types.find((each) => pattern.test(each));
    if (type === undefined) continue;
    const { schema = {}, encoding } = objectIn(content[type]);
    if (format === "multipart" && hasFile(document, schema)) throw new Unsupported("it uploads a file");
    return {
      format,
      mediaType: type.includes("*") ? (format === "text" ? "text/plain" : JSON_TYPE) : type,
      required: declared.required === true,
      description: textIn(declared.description),
      schema: format === "text" ? { type: "string" } : schema,
      styles: stylesOf(objectIn(encoding)),
    };
  }
  throw new Unsupported(`its body is ${types.join(" or ")}`);
}

/** Swagger's `body` and `formData` parameters, as OpenAPI 3 would give them. */
function swaggerBody(consumes: string[], parameters: JsonObject[]): JsonObject {
  const whole = parameters.findLast((each) => each.in === "body");
  if (whole) {
    const types = consumes.length > 0 ? consumes : [JSON_TYPE];
    return { ...whole, content: Object.fromEntries(types.map((type) => [type, { schema: whole.schema ?? {} }])) };
  }
  const fields = parameters.filter((each) => each.in === "formData");
  if (fields.length === 0) return {};
  const properties = Object.fromEntries(fields.map((field) => [textIn(field.name), field]));
  const required = Object.keys(properties).filter((name) => properties[name]?.required === true);
  const isMultipart =
    fields.some(({ type }) => type === "file") || (consumes.includes(MULTIPART_TYPE) && !consumes.includes(FORM_TYPE));
  const media = { schema: { type: "object", properties, required }, encoding: properties };
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART_TYPE : FORM_TYPE]: media } };
}

function stylesOf(encoding: JsonObject): Map<string, Style> {
  const styles = new Map<string, Style>();
  for (const [name, value] of Object.entries(encoding)) {
    const declared = objectIn(value);
    if ("style" in declared || "explode" in declared || "type" in declared) styles.set(name, styleOf(declared, "form"));
    else if (textIn(declared.contentType).includes("json")) styles.set(name, { style: "json", explode: false });
  }
  return styles;
}

function hasFile(document: JsonObject, schema: Json): boolean {
  return Object.values(objectIn(resolved(document, schema).properties))
    .map((field) => resolved(document, field))
    .flatMap((field) => [field, objectIn(field.items)])
    .some((field) => field.type === "file" || field.format === "binary" || "contentMediaType" in field);
}
