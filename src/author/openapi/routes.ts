import type { JsonObject } from "../../base/json.js";
import { SchemaView } from "../../expr/schema.js";
import { objectIn, resolved, Unsupported } from "../../upstream/openapi/document.js";
import type { Operation } from "../../upstream/openapi/operations.js";
import { PATH_VARIABLE } from "../../upstream/openapi/parameters.js";
import { singular, wordsOf } from "../init/tool.js";

/** Stands for any one variable in a route. */
export const VARIABLE = "{}";

/** A path's segments, spelt so that `/tickets/{id}.json` is one step below `/tickets/`, and `:cancel` is a step too. */
export function routeOf({ path }: Operation): string[] {
  return path
    .replaceAll(PATH_VARIABLE, VARIABLE)
    .replace(/\.json$/, "")
    .split(/[/:]/)
    .filter(Boolean);
}

/** The words of the last segment that is no variable, in the singular. */
export function nounOf(operation: Operation): string[] {
  return wordsOf(routeOf(operation).findLast((segment) => !segment.includes(VARIABLE)) ?? "").map(singular);
}

/** An API's operations by where they are. */
export class Routes {
  private readonly byRoute = new Map<string, Operation>();

  constructor(
    private readonly document: JsonObject,
    operations: readonly Operation[],
  ) {
    for (const each of operations) this.byRoute.set([each.method, ...routeOf(each)].join("/"), each);
  }

  find(method: string, route: readonly string[]): Operation | undefined {
    return this.byRoute.get([method, ...route].join("/"));
  }

  /** What it takes. */
  body({ body }: Operation): SchemaView {
    return SchemaView.of({ ...this.document, allOf: body ? [body.schema] : [] });
  }

  /** What it answers when it succeeds. */
  answer({ responses }: Operation): SchemaView {
    const schemas = Object.values(responses).flatMap((declared) => {
      try {
        const { schema, content } = resolved(this.document, declared);
        const [, media] = Object.entries(objectIn(content)).find(([type]) => /json|\*/.test(type)) ?? [];
        return [schema ?? objectIn(media).schema ?? {}];
      } catch (error) {
        if (error instanceof Unsupported) return [];
        throw error;
      }
    });
    return SchemaView.of({ ...this.document, allOf: schemas });
  }
}
