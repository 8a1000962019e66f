import { randomUUID } from "node:crypto";
import type { HttpHeaders } from "../../base/http.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { SchemaView } from "../../expr/schema.js";
import type { Body } from "./body.js";
import type { Operation } from "./operations.js";
import { BODY, HEADER_NAME, type Parameter, PATH_VARIABLE, type Style } from "./parameters.js";
import { type Escape, inlineText, type Pair, pairsOf, percentEncode, Unsendable } from "./styles.js";

/** `target` is the encoded path and query, below the base URL. */
export type RestRequest = { method: string; target: string; headers: HttpHeaders; body?: string };

const asItIs: Escape = (text) => text;
const queryText = (pairs: Pair[]): string => pairs.map((pair) => pair.join("=")).join("&");

/** `keyArgument` holds the idempotency key, which is a header unless the operation declares it. Throws Unsendable. */
export function requestFor(operation: Operation, args: JsonObject, keyArgument: string | undefined): RestRequest {
  const { method, parameters, body } = operation;
  const schema = SchemaView.of(operation.tool.inputSchema);
  const headers: HttpHeaders = { accept: operation.accept };
  const inPath = new Map<string, string>();
  const query: Pair[] = [];
  let content: { text: string; type: string } | undefined;
  for (const [argument, value] of Object.entries(args)) {
    const parameter = parameters.find((each) => each.argument === argument);
    try {
      if (body && argument === BODY) {
        refuseRespelledFields(value, schema.field(BODY));
        refuseMethodOverride(value, schema.field(BODY));
        content = encodeBody(body, value, schema.field(BODY));
      } else if (!parameter) {
        if (argument !== keyArgument || !HEADER_NAME.test(argument) || typeof value !== "string")
          throw new Unsendable("is not a parameter of this operation");
        headers[argument.toLowerCase()] = value;
      } else if (value === null) continue;
      else if (parameter.in === "path") inPath.set(parameter.name, pathText(parameter, value));
      else if (parameter.in === "header") headers[parameter.name.toLowerCase()] = headerText(parameter, value);
      else query.push(...queryPairs(parameter, value, schema.field(argument), parameters));
    } catch (error) {
      throw error instanceof Unsendable ? new Unsendable(`the argument "${argument}" ${error.message}`) : error;
    }
  }
  const path = operation.path.replaceAll(PATH_VARIABLE, (_, name: string) => {
    const text = inPath.get(name);
    // `/tickets/` is the list of all tickets, not the ticket with no id.
    if (!text) throw new Unsendable(`the path parameter "${name}" is empty`);
    return text;
  });
  if (content) headers["content-type"] = content.type;
  const target = query.length > 0 ? `${path}?${queryText(query)}` : path;
  return { method, target, headers, ...(content && { body: content.text }) };
}

function pathText(parameter: Parameter, value: Json): string {
  return inlineText(parameter.name, value, parameter, percentEncode);
}

function headerText(parameter: Parameter, value: Json): string {
  const text = inlineText(parameter.name, value, parameter, asItIs);
  if (/[^\t -~]/.test(text)) throw new Unsendable("holds a character that a header cannot carry");
  return text;
}

function queryPairs(parameter: Parameter, value: Json, schema: SchemaView | undefined, all: Parameter[]): Pair[] {
  if (parameter.explode && parameter.style !== "deepObject")
    refuseStrayKeys(value, schema, [...all.filter((each) => each !== parameter).map(({ name }) => name), "_method"]);
  return pairsOf(parameter.name, value, parameter, percentEncode);
}

/** Each key of an exploded object becomes a parameter of its own. */
function refuseStrayKeys(value: Json, schema: SchemaView | undefined, others: string[]): void {
  if (!isObject(value)) return;
  const taken = others.map((name) => name.toLowerCase());
  const stray = Object.keys(value).find((key) => !schema?.field(key) || taken.includes(key.toLowerCase()));
  if (stray !== undefined) throw new Unsendable(`has the key "${stray}", which would be another parameter`);
}

/** Go servers match keys in any letter case, so `Private` would reach the server unseen by a rule on `private`. */
function refuseRespelledFields(value: Json, schema: SchemaView | undefined): void {
  if (!schema || schema.parts.length === 0) return;
  if (Array.isArray(value)) for (const item of value) refuseRespelledFields(item, schema.item());
  if (!isObject(value)) return;
  const declared = schema.fieldNames;
  const folded = (name: string): string => name.toUpperCase().toLowerCase();
  for (const [key, inner] of Object.entries(value)) {
    const meant = declared.includes(key) ? undefined : declared.find((name) => folded(name) === folded(key));
    if (meant !== undefined) throw new Unsendable(`has the field "${key}", which must be spelt "${meant}"`);
    refuseRespelledFields(inner, schema.field(key));
  }
}

/** Rails, Laravel and Symfony take a POST with this field for the method that it names. PHP reads `.` as `_`. */
function refuseMethodOverride(value: Json, schema: SchemaView | undefined): void {
  const key = Object.keys(isObject(value) ? value : {}).find((name) => /^ *[_.]method$/i.test(name));
  if (key !== undefined && !schema?.fieldNames.includes(key))
    throw new Unsendable(`has the field "${key}", which some servers take for the request's method`);
}

function encodeBody(body: Body, value: Json, schema: SchemaView | undefined): { text: string; type: string } {
  const { format, mediaType: type } = body;
  if (format === "text" && typeof value === "string") return { text: value, type };
  if (format === "json" || format === "text") return { text: JSON.stringify(value), type };
  if (!isObject(value)) throw new Unsendable("must be an object, since it is sent as a form");
  const pairs = Object.entries(value).flatMap(([name, field]) => {
    if (/[[\]]/.test(name) && !schema?.fieldNames.includes(name))
      throw new Unsendable("has a key that holds a square bracket; nest objects instead");
    const style = body.styles.get(name) ?? usualStyle(format, field);
    if (style.explode && style.style !== "deepObject" && style.style !== "json")
      refuseStrayKeys(
        field,
        schema?.field(name),
        [...(schema?.fieldNames ?? []), "_method"].filter((each) => each !== name),
      );
    return pairsOf(name, field, style, format === "form" ? percentEncode : asItIs);
  });
  if (format === "form") return { text: queryText(pairs), type };
  const boundary = randomUUID();
  const parts = pairs.map(([name, text]) => {
    const quoted = name.replaceAll(/["\\\r\n]/g, percentEncode);
    return `--${boundary}\r\nContent-Disposition: form-data; name="${quoted}"\r\n\r\n${text}\r\n`;
  });
  return { text: `${parts.join("")}--${boundary}--\r\n`, type: `multipart/form-data; boundary=${boundary}` };
}

function usualStyle(format: Body["format"], field: Json): Style {
  if (![field].flat().some(isObject)) return { style: "form", explode: true };
  return { style: format === "form" ? "deepObject" : "json", explode: true };
}
