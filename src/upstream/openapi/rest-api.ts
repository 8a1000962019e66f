import type { JsonObject } from "../../base/json.js";
import { isObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { RestUpstream } from "../../config/settings.js";
import type { ConnectionDeps } from "../deps.js";
import type { Attempt, CallOptions, ToolProvider } from "../provider.js";
import { type HttpAnswer, HttpSource, NEXT_PAGE_KEY } from "../records/http.js";
import { jsonOrText } from "../result.js";
import { readDocument } from "./document.js";
import { type Configured, type Operation, operationsOf } from "./operations.js";
import { RouteTable } from "./other-route.js";
import { requestFor } from "./request.js";
import { Unsendable } from "./styles.js";

type Served = { operations: Map<string, Operation>; tools: ToolDefinition[]; unserved: string[]; routes: RouteTable };

/** Keyed by the settings' own `openapi`, so that connections which differ only in their headers read the file once. */
const loaded = new WeakMap<RestUpstream["openapi"], Served>();

/** A REST API whose operations are tools. Lookups can read it by path too. */
export class RestApi extends HttpSource implements ToolProvider {
  private readonly served: Served;

  /** Throws ProblemsError if the file cannot be used. */
  constructor(settings: RestUpstream, deps: ConnectionDeps) {
    super(settings, deps);
    this.served = loaded.get(settings.openapi) ?? load(settings, deps);
    loaded.set(settings.openapi, this.served);
  }

  tools(): readonly ToolDefinition[] {
    return this.served.tools;
  }

  unserved(): readonly string[] {
    return this.served.unserved;
  }

  async call(name: string, args: JsonObject, options: CallOptions): Promise<Attempt> {
    try {
      const operation = this.served.operations.get(name);
      if (!operation) throw new Unsendable(`the OpenAPI file has no operation ${name}`);
      const request = requestFor(operation, args, options.keyArgument);
      const other = this.served.routes.otherThan(operation, request.target);
      if (other) throw new Unsendable(`a path value would make it another operation, ${other.method} ${other.path}`);
      const answer = await this.exchange(request, options);
      return "end" in answer ? answer : { end: "answered", result: toolResult(answer) };
    } catch (error) {
      if (error instanceof Unsendable) return { end: "never_left", detail: error.message, unusable: true };
      throw error;
    }
  }
}

export function configuredIn({ baseUrl, headers }: Pick<RestUpstream, "baseUrl" | "headers">): Configured {
  return { headers: Object.keys(headers), query: [...new URL(baseUrl).searchParams.keys()] };
}

function load(settings: RestUpstream, { log }: ConnectionDeps): Served {
  const { operations, unserved, routes } = operationsOf(readDocument(settings.openapi.file), configuredIn(settings));
  if (unserved.length > 0) log.warn({ upstream: settings.name, unserved }, "some OpenAPI operations are not served");
  return {
    operations: new Map(operations.map((operation) => [operation.tool.name, operation])),
    tools: operations.map(({ tool }) => tool),
    unserved,
    routes: new RouteTable(routes),
  };
}

function toolResult(answer: HttpAnswer): JsonObject {
  const text = textOf(answer);
  const value = jsonOrText(text);
  return {
    content: [{ type: "text", text }],
    ...(isObject(value) && { structuredContent: value }),
    ...(answer.hasNextPage && { _meta: { [NEXT_PAGE_KEY]: true } }),
  };
}

/** With no body, the status is the answer: a 204 often means "yes". */
function textOf({ status, headers: { location, "content-type": type }, body }: HttpAnswer): string {
  if (body.trim() === "") return JSON.stringify({ status, location });
  const isBinary =
    /^(?:image(?!\/svg)|audio|video|font)\/|\b(?:pdf|g?zip)\b/i.test(String(type)) || body.includes("\0");
  return isBinary ? JSON.stringify({ status, content_type: type, body: "binary, and not shown" }) : body;
}
