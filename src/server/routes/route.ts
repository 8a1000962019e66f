import type { z } from "zod";
import { didYouMean } from "../../base/nearest.js";
import type { Problem } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import type { Guard } from "../../guard/guard.js";
import type { Identity } from "../../model/receipt.js";

export interface RouteRequest<Query = unknown, Body = unknown> {
  guard: Guard;
  /** For links to the console. */
  base: string;
  by: Identity;
  /** The path's `:id`. */
  id: string;
  query: Query;
  body: Body;
}

/** A reply with the status 202: the request stands, and its result is not there yet. */
export class Accepted {
  constructor(readonly reply: unknown) {}
}

/** All there is to know about a route. The server, its role checks and /openapi.json are made from these. */
export interface Route<Query = unknown, Body = unknown, Reply = unknown> {
  name: string;
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  /** Any one of these will do. With none, anyone who has a credential gets as far as the handler. */
  roles: readonly string[];
  /** Admits someone who has none of the roles, for a record of their own. */
  alsoFor?(guard: Guard, by: Identity, id: string): Promise<boolean>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** The schema of a body that the handler checks itself. */
  uncheckedBody?: z.ZodType;
  reply: z.ZodType<Reply>;
  status?: 201;
  accepted?: { reply: z.ZodType; when: string };
  /** When it answers 409. */
  conflict?: string;
  handle(request: RouteRequest<Query, Body>): Promise<NoInfer<Reply> | Accepted>;
}

/** Ties a handler's types to its schemas, and puts their checks in front of it. */
export function route<Query, Body, Reply>(spec: Route<Query, Body, Reply>): Route {
  return {
    ...spec,
    handle: (request) =>
      spec.handle({ ...request, query: checked(spec.query, request.query), body: checked(spec.body, request.body) }),
  };
}

function checked<T>(schema: z.ZodType<T> | undefined, value: unknown): T {
  if (!schema) return value as T;
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const known = "shape" in schema ? Object.keys(schema.shape as object) : [];
  const problem = (field: string, message: string, hint?: string): Problem => ({
    severity: "error",
    message,
    hint,
    at: { file: field, line: 1, column: 1 },
  });
  const problems = error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.slice(0, 10).map((key) => problem(key, "unknown field", didYouMean(key, known)))
      : [problem(issue.path.join("."), issue.message)],
  );
  const lines = problems.map(({ at, message, hint }) => [at?.file, message, hint].filter(Boolean).join(": "));
  throw new Refusal("invalid", lines.join("\n"), problems);
}
