import { z } from "zod";
import { VERSION } from "../../base/version.js";
import * as shapes from "../../client/shapes.js";
import { EVENT_TYPES } from "../../config/settings.js";
import { STATUS_OF } from "./failure.js";
import type { Route } from "./route.js";

const CONVERSION = {
  // This leaves replies open to more fields, as a format that may grow must be.
  io: "input",
  unrepresentable: "any",
  override({ jsonSchema }) {
    if (jsonSchema.format) delete jsonSchema.pattern;
  },
} satisfies z.core.ToJSONSchemaParams;

const uri = (name: string): string => `#/components/schemas/${name}`;

/** OpenAPI 3.1, from the same schemas that check requests and type replies. */
export function openApiDocument(routes: readonly Route[], base: string): object {
  const named = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(shapes)) named.add(schema, { id });

  function content(schema: z.ZodType, name: string): object {
    const id = named.get(schema)?.id ?? name.replace(/^./, (first) => first.toUpperCase());
    if (!named.has(schema)) named.add(schema, { id });
    return { "application/json": { schema: { $ref: uri(id) } } };
  }

  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const body = route.body ?? route.uncheckedBody;
    const failures = Object.entries(failuresOf(route)).filter(([, description]) => description);
    (paths[route.path.replace(":id", "{id}")] ??= {})[route.method.toLowerCase()] = {
      operationId: route.name,
      summary: route.summary,
      description: route.roles.length > 0 ? `Needs the role ${route.roles.join(" or ")}.` : "Needs a credential.",
      parameters: parametersOf(route),
      requestBody: body && { required: !body.safeParse({}).success, content: content(body, `${route.name}Request`) },
      responses: Object.fromEntries([
        [route.status ?? 200, { description: "Done.", content: content(route.reply, `${route.name}Reply`) }],
        ...(route.accepted
          ? [[202, { description: route.accepted.when, content: content(route.accepted.reply, "") }]]
          : []),
        ...failures.map(([status, description]) => [status, { description, content: content(shapes.Failure, "") }]),
      ]),
    };
  }

  const webhooks = EVENT_TYPES.map((type) => {
    const about = type.startsWith("approval.") ? shapes.Approval : shapes.Incident;
    const data = type === "run.finished" ? shapes.Run.omit({ terms: true }) : about;
    const event = z.object({ type: z.literal(type), timestamp: z.iso.datetime(), data });
    const name = type.replace(/\.(.)/, (_, first: string) => first.toUpperCase());
    const responses = { "2XX": { description: "Taken. Until then it is sent again." } };
    const requestBody = { required: true, content: content(event, name) };
    return [
      type,
      { post: { operationId: name, summary: "Signed by Standard Webhooks", security: [], requestBody, responses } },
    ];
  });

  const { schemas } = z.toJSONSchema(named, { ...CONVERSION, uri });
  for (const schema of Object.values(schemas)) {
    delete schema.$id;
    delete schema.$schema;
  }
  return {
    openapi: "3.1.0",
    info: { title: "Readback", version: VERSION, license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: base }],
    security: [{ bearer: [] }],
    paths,
    webhooks: Object.fromEntries(webhooks),
    components: {
      schemas,
      securitySchemes: { bearer: { type: "http", scheme: "bearer", description: "An API key or a JWT." } },
    },
  };
}

function failuresOf({ path, method, query, conflict }: Route): Record<number, string | false | undefined> {
  return {
    [STATUS_OF.invalid]:
      (method === "POST" || method === "PUT" || query) && "The request is not valid; `problems` says where.",
    429: "The key is wrong, and this address has sent too many wrong keys.",
    [STATUS_OF.unauthenticated]: "The credential is missing or not valid.",
    [STATUS_OF.forbidden]: "This identity may not do that.",
    [STATUS_OF.not_found]: path.includes(":id") && "Nothing has this id.",
    [STATUS_OF.conflict]: conflict,
  };
}

function parametersOf({ path, query }: Route): object[] {
  const id = path.includes(":id") ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : [];
  const filters = Object.entries((query && z.toJSONSchema(query, CONVERSION).properties) ?? {});
  return [...id, ...filters.map(([name, schema]) => ({ name, in: "query", schema }))];
}
