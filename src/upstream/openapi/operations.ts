import { isObject, type JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { cut } from "../../base/visible.js";
import { type Body, bodyOf } from "./body.js";
import { listIn, objectIn, resolved, stringsIn, textIn, Unsupported } from "./document.js";
import { inputSchemaOf } from "./input-schema.js";
import { BODY, type Parameter, parametersOf } from "./parameters.js";
import { type Named, toolNamer } from "./tool-names.js";

export interface Operation extends Named {
  tool: ToolDefinition;
  tags: string[];
  parameters: Parameter[];
  body: Body | undefined;
  /** Its successes as the file gives them, by status. */
  responses: JsonObject;
  accept: string;
}

export interface Api {
  operations: Operation[];
  /** Each operation that cannot be a tool, with the reason. */
  unserved: string[];
  /** Every operation of the file, served or not. */
  routes: Named[];
}

/** What the configuration sets in every request, and so no argument may. */
export type Configured = { headers: readonly string[]; query: readonly string[] };

type Declared = Named & { operation: JsonObject; pathItem: JsonObject };

const METHODS = ["get", "head", "options", "post", "put", "patch", "delete"];
const MAX_DESCRIPTION_LENGTH = 900;

export const isSafeMethod = (method: string): boolean => method === "GET" || method === "HEAD" || method === "OPTIONS";

export function operationsOf(document: JsonObject, configured: Configured): Api {
  const unserved: string[] = [];
  const unless = <T>(what: string, read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      unserved.push(`${what}: ${error.message}`);
      return [];
    }
  };
  const declared = Object.entries(objectIn(document.paths))
    .filter(([path]) => !path.startsWith("x-"))
    .flatMap(([path, item]) => unless(path, () => declaredAt(path, resolved(document, item))));
  const nameOf = toolNamer(declared);
  const operations = declared.flatMap((each) => {
    const name = nameOf(each);
    return unless(`${name} (${each.method} ${each.path})`, () => [operationOf(document, name, each, configured)]);
  });
  return { operations, unserved, routes: declared };
}

function declaredAt(path: string, pathItem: JsonObject): Declared[] {
  return METHODS.flatMap((method) => {
    const operation = pathItem[method];
    if (!isObject(operation)) return [];
    return [{ id: textIn(operation.operationId), method: method.toUpperCase(), path, operation, pathItem }];
  });
}

function operationOf(document: JsonObject, name: string, declared: Declared, configured: Configured): Operation {
  const { id, method, path, operation, pathItem } = declared;
  if (!/^\/[^?#\\]*$/.test(path) || /\/\.\.?(?:\/|$)/.test(path))
    throw new Unsupported("its path is not a plain path below the base URL");
  const listed = [...listIn(pathItem.parameters), ...listIn(operation.parameters)]
    .map((each) => resolved(document, each))
    .filter((each) => !isConfigured(each, configured));
  const body = isSafeMethod(method) ? undefined : bodyOf(document, operation, listed);
  const parameters = parametersOf(path, listed, body !== undefined);
  const responses = Object.fromEntries(
    Object.entries(objectIn(operation.responses)).filter(([status]) => status.startsWith("2")),
  );
  const texts = new Set([operation.summary, operation.description].map((text) => textIn(text).trim()).filter(Boolean));
  const tool = {
    name,
    // With the method and path in it, a tool that now leads elsewhere differs from its pin.
    description: `${cut([...texts].join("\n\n"), MAX_DESCRIPTION_LENGTH)}\n\n${method} ${path}`.trim(),
    inputSchema: inputSchemaOf(document, [...parameters, ...(body ? [{ ...body, argument: BODY }] : [])]),
    annotations: { readOnlyHint: isSafeMethod(method), ...(method === "DELETE" && { destructiveHint: true }) },
  };
  const offered = [
    ...stringsIn(operation.produces ?? document.produces),
    ...Object.values(responses).flatMap((response) => Object.keys(objectIn(objectIn(response).content))),
  ].filter((type) => /^[ -~]+$/.test(type));
  const accept =
    offered.length === 0
      ? "application/json, */*;q=0.5"
      : (offered.find((type) => type === "application/json") ??
        offered.find((type) => type.includes("json")) ??
        offered.join(", "));
  return { id, method, path, tool, tags: stringsIn(operation.tags), parameters, body, responses, accept };
}

function isConfigured(parameter: JsonObject, { headers, query }: Configured): boolean {
  const name = textIn(parameter.name);
  if (parameter.in === "header") return headers.some((header) => header.toLowerCase() === name.toLowerCase());
  return parameter.in === "query" && query.includes(name);
}
