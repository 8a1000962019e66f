import type { Problem } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import type { Failure } from "../../client/shapes.js";
import { UndoRefusal } from "../../guard/undo/refusals.js";
import { HttpRefusal } from "../http-refusal.js";

type Detail = Failure["error"];

export const STATUS_OF: Record<Detail["code"], number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  internal: 500,
};

function problemView({ message, hint, at }: Problem): NonNullable<Detail["problems"]>[number] {
  // A column means something only inside an expression.
  const within = at?.length !== undefined && { column: at.column, length: at.length };
  return { message, hint, path: at?.file, ...within };
}

/** What the caller is told of an error. One that we did not expect may quote anything, so it stays in the log. */
export function failureOf(error: Error & { statusCode?: number | undefined }): Detail {
  const { message, statusCode = 500 } = error;
  if (error instanceof HttpRefusal && error.status === 503) return { code: "internal", message };
  if (error instanceof HttpRefusal) return { code: error.status === 403 ? "forbidden" : "unauthenticated", message };
  if (error instanceof UndoRefusal) return { code: error.kind, message, findings: error.refused.findings };
  if (error instanceof Refusal) {
    return {
      code: error.kind,
      message,
      ...(error.problems.length > 0 && { problems: error.problems.map(problemView) }),
    };
  }
  if (statusCode < 500) return { code: statusCode === 413 ? "too_large" : "invalid", message };
  return { code: "internal", message: "The proxy could not complete this request. Its log says why." };
}
