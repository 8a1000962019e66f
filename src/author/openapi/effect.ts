import { SchemaView } from "../../expr/schema.js";
import type { Effect } from "../../model/receipt.js";
import { isSafeMethod, type Operation } from "../../upstream/openapi/operations.js";
import { effectOf } from "../init/effect.js";
import { paramsOf, singular, wordsOf } from "../init/tool.js";
import { MUTATING_VERBS, READING_VERBS } from "../init/vocabulary.js";
import { routeOf, VARIABLE } from "./routes.js";
import type { Write } from "./write.js";

export const IDEMPOTENCY_KEY = /idempotenc[ey][-_]?(?:key|token)$/i;

/** Some APIs write on a GET, as in `/tickets/{id}/delete` or `/logout`. */
export function isRead(operation: Operation): boolean {
  if (!isSafeMethod(operation.method)) return false;
  const acts = ([verb = ""]: string[]): boolean => MUTATING_VERBS.has(verb) || /^(?:log|sign)out$/.test(verb);
  const named = wordsOf(operation.id);
  const last = wordsOf(routeOf(operation).at(-1) ?? "");
  const isSaidToRead = named.some((word) => READING_VERBS.has(word)) && last.length !== 1;
  return !acts(named) && (!acts(last) || isSaidToRead);
}

/** By the rule for drafts of MCP tools: only a write of plain content that is read back goes unheld. */
export function writeEffect({ operation, route, sent }: Write, isChecked: boolean): Effect {
  const { method, tool, parameters, body } = operation;
  const isFreeForm = body !== undefined && sent.view.fieldNames.length === 0;
  if (!isChecked || method === "DELETE" || isSafeMethod(method) || isFreeForm) return "irreversible";
  const others = parameters.filter((each) => each.in !== "path" && !IDEMPOTENCY_KEY.test(each.name));
  const params = paramsOf(SchemaView.of(tool.inputSchema)).filter(({ name }) =>
    others.some(({ argument }) => argument === name),
  );
  const noun = route
    .filter((segment) => !segment.includes(VARIABLE))
    .flatMap((segment) => wordsOf(segment).map(singular));
  const fields = paramsOf(sent.view).filter(({ view }) => !view?.parts.some((part) => part.readOnly === true));
  const asTool = { definition: tool, name: tool.name, kind: "update" as const, verb: "update", noun, alias: undefined };
  return effectOf({ ...asTool, params: [...params, ...fields] }, []);
}
