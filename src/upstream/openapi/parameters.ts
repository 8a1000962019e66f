import type { Json, JsonObject } from "../../base/json.js";
import { objectIn, textIn, Unsupported } from "./document.js";

export const BODY = "body";
export const PATH_VARIABLE = /\{([^{}]+)\}/g;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** How a value is written: one of OpenAPI's styles, Swagger's `tabDelimited`, or `json`. */
export type Style = { style: string; explode: boolean };

export interface Parameter extends Style {
  name: string;
  /** Its name, unless the body or another parameter has that. */
  argument: string;
  in: "path" | "query" | "header";
  required: boolean;
  description: string;
  schema: Json;
}

/** These carry credentials, frame the request, or would make it another request than the one that was checked. */
const RESERVED_HEADER =
  /^(?:accept(?:-encoding)?|authorization|connection|content-(?:type|length|encoding)|cookie|expect|forwarded|host|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|x-forwarded-.*|x-(?:http-)?method(?:-override)?|x-(?:original|rewrite)-url)$/i;
const PLACES = new Set(["path", "query", "header", "cookie", "body", "formData"]);
const COLLECTION_FORMATS = new Map([
  ["ssv", "spaceDelimited"],
  ["pipes", "pipeDelimited"],
  ["tsv", "tabDelimited"],
]);

/** `declared` lists the path's parameters and then the operation's, which replace them. Throws Unsupported. */
export function parametersOf(path: string, declared: JsonObject[], hasBody: boolean): Parameter[] {
  const lost = declared.find((each) => typeof each.in === "string" && !PLACES.has(each.in));
  if (lost) throw new Unsupported(`its parameter ${textIn(lost.name)} has the unknown "in" ${JSON.stringify(lost.in)}`);
  const cookie = declared.find((each) => each.in === "cookie" && each.required === true);
  if (cookie) throw new Unsupported(`it needs the cookie ${textIn(cookie.name)}`);
  const within = (place: Parameter["in"]): Map<string, JsonObject> =>
    new Map(declared.filter((each) => each.in === place).map((each) => [textIn(each.name), each]));
  const inPath = within("path");
  const variables = new Set([...path.matchAll(PATH_VARIABLE)].map(([, name = ""]) => name));
  const all = [
    ...[...variables].map((name) => parameter("path", name, inPath.get(name) ?? { type: "string" })),
    ...[...within("query")].map(([name, each]) => parameter("query", name, each)),
    ...[...within("header")]
      .filter(([name]) => HEADER_NAME.test(name) && !RESERVED_HEADER.test(name))
      .map(([name, each]) => parameter("header", name, each)),
  ];
  const taken = new Set(hasBody ? [BODY] : []);
  for (const each of all) {
    while (taken.has(each.argument)) each.argument += `_${each.in}`;
    taken.add(each.argument);
  }
  return all;
}

function parameter(place: Parameter["in"], name: string, declared: JsonObject): Parameter {
  const [media] = Object.values(objectIn(declared.content));
  return {
    name,
    argument: name,
    in: place,
    required: place === "path" || declared.required === true,
    description: textIn(declared.description),
    // Swagger puts the schema's keywords on the parameter itself.
    schema: objectIn(media).schema ?? declared.schema ?? declared,
    ...(media ? { style: "json", explode: false } : styleOf(declared, place === "query" ? "form" : "simple")),
  };
}

export function styleOf(declared: JsonObject, usual: string): Style {
  if (declared.type === "array") {
    const format = textIn(declared.collectionFormat);
    return { style: COLLECTION_FORMATS.get(format) ?? usual, explode: format === "multi" };
  }
  const style = textIn(declared.style) || usual;
  return { style, explode: typeof declared.explode === "boolean" ? declared.explode : style === "form" };
}
