import type { Json, JsonObject } from "../../base/json.js";
import type { SchemaView } from "../../expr/schema.js";
import { member } from "../init/spelling.js";
import { singular, typesOf, wordsOf } from "../init/tool.js";
import { expectedOf } from "./fields.js";
import type { Reader } from "./lookups.js";
import { nounOf, VARIABLE } from "./routes.js";
import { fieldLike, isScalar, type Located, recordIn } from "./shapes.js";
import { type Draft, template, type Write } from "./write.js";

/** These make another record, and leave this one as it is. */
const COPIES = /^(?:copy|clone|duplicate|fork|generate|export|preview|validate|test|search)$/;
/** Done in part, these leave the record's flag unset. */
const MAY_BE_PARTIAL = /^refund$/;

/** A write such as `/charges/{id}/capture`, which is read back from the record above it. */
export function acted(write: Write): Draft | undefined {
  const { operation, route, keys, lookups, routes, sent } = write;
  const action = route.at(-1) ?? VARIABLE;
  const above = route.slice(0, route.at(-2) === "actions" ? -2 : -1);
  const parent = action.includes(VARIABLE) ? undefined : lookups.record(above, operation);
  const words = wordsOf(action);
  if (!parent || lookups.list(above, operation) || words.some((word) => COPIES.test(word))) return undefined;
  const isCollection = operation.method === "POST" && singular(action) !== action;
  if (isCollection) return undefined;

  // As in `/deployments/{id}/pause_deployment`.
  const verb = words.findLast((word) => !nounOf(parent.operation).includes(word)) ?? "";
  const state = stateAfter(verb, operation.method === "DELETE", parent.view);
  if (state) return { checks: [{ read: parent.call(keys), guess: "values", expect: state }] };
  if (operation.method === "DELETE") return undefined;
  const expect = expectedOf(write, parent.view);
  const setsFields = sent.view.fieldNames.length > 0 && Object.keys(expect).length === sent.view.fieldNames.length;
  const namesField = Object.keys(expect).some((field) => wordsOf(field).some((word) => words.includes(word)));
  const answer = recordIn(routes.answer(operation), nounOf(parent.operation));
  const echoes = answer.view.fieldNames.join() === sent.view.fieldNames.join();
  if (setsFields && (operation.method !== "POST" || namesField || echoes))
    return { checks: [{ read: parent.call(keys), guess: "values", expect }] };
  return asAnswered(keys, parent, answer);
}

/** The flag or the status that is named for the verb: `captured`, `is_locked` or "cancelled". */
function stateAfter(word: string, undoes: boolean, record: SchemaView): JsonObject | undefined {
  if (MAY_BE_PARTIAL.test(word)) return undefined;
  const flagFor = (verb: string): string | undefined =>
    record.fieldNames.find(
      (name) =>
        typesOf(record.field(name)).includes("boolean") && isDone(verb, wordsOf(name).join(" ").replace(/^is /, "")),
    );
  const [flag, opposite] = [flagFor(word), word.startsWith("un") ? flagFor(word.slice(2)) : undefined];
  if (flag !== undefined) return { [flag]: !undoes };
  if (opposite !== undefined) return { [opposite]: undoes };
  const status = statusIn(record);
  const choices: Json[] =
    status === undefined ? [] : (record.field(status)?.parts.flatMap((part) => part.enum ?? []) ?? []);
  const value = choices.find((choice) => typeof choice === "string" && isDone(word, choice.toLowerCase()));
  return status === undefined || value === undefined || undoes ? undefined : { [status]: value };
}

function isDone(verb: string, word: string): boolean {
  const forms = [
    verb,
    `${verb}d`,
    `${verb}ed`,
    `${verb}${verb.at(-1)}ed`,
    verb.replace(/y$/, "ied"),
    verb.replace(/ay$/, "aid"),
  ];
  return forms.includes(word);
}

/** An action that answers with the record says what its status is now, and a read has to agree. */
function asAnswered(keys: readonly string[], parent: Reader, { wrapper, view }: Located): Draft | undefined {
  const [status, id] = [statusIn(parent.view), fieldLike(parent.view, "id")];
  if (status === undefined || id === undefined) return undefined;
  if (view.fieldNames.some((name) => !parent.view.fieldNames.includes(name))) return undefined;
  const answer = wrapper === undefined ? "result" : member("result", wrapper);
  const read = parent.call(keys);
  const isSame = `default(${member(answer, id)}, null) == default(${member(read, id)}, "")`;
  const when = `${isSame} && default(${member(answer, status)}, null) != null`;
  return { checks: [{ when, read, guess: "values", expect: { [status]: template(member(answer, status)) } }] };
}

function statusIn(record: SchemaView): string | undefined {
  return ["status", "state"]
    .map((name) => fieldLike(record, name))
    .find((name) => name && isScalar(record.field(name)));
}
