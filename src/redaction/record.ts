import { isObject, type Json, type JsonObject } from "../base/json.js";
import { picksField, REDACTED, stepsOf } from "./fields.js";
import { redactResultWith } from "./redact.js";
import { Redactor } from "./redactor.js";
import { maskSecrets } from "./secrets.js";

/** Keys of our own records that hold ids and fixed words. Text under any other key is redacted, a new key's too. */
const IDENTIFIERS = new Set(
  `id run call agent user tool exposedAs rulebook approval incident repeatOf supersededBy about by roles approvers rule url
  kind type state status outcome class then end result delivery effect resolution change decision method action
  undoOf undoneBy lastUndo undo askedBy drifted path changed lookups redact arm task failure ending faults verdict tags`.split(
    /\s+/,
  ),
);
/** Keys that hold an upstream's or an agent's data, in which fields are redacted by name. */
const DATA = new Set(["value", "before", "after", "expected", "actual", "item", "now", "becomes"]);
const ARGUMENTS = new Set(["args", "params", "subject"]);
/** Keys of maps whose own keys quote values, such as `desk.user("…")`. */
const KEYED_BY_VALUE = new Set(["facts", "usage"]);

/** Makes any of our records (a call, run, approval, incident, audit entry or report) fit to leave the program. */
export function redactRecord<T extends object>(record: T, redactor: Redactor, secrets: readonly Json[]): T {
  if (redactor.isEmpty && maskSecrets(record, secrets) === record) return record;
  const text = (prose: string): string => maskSecrets(redactor.text(prose), secrets);
  const visit = (node: Json, key: string, path: Json | undefined): Json => {
    if (DATA.has(key))
      return maskSecrets(redactor.answer(node, stepsOf(typeof path === "string" ? path : "")), secrets);
    if (ARGUMENTS.has(key)) return maskSecrets(redactor.value(node), secrets);
    if (typeof node === "string") return isIdentifier(key, node) ? node : text(node);
    if (Array.isArray(node)) return node.map((item) => visit(item, key, path));
    if (!isObject(node)) return node;
    if (key === "reply") return maskSecrets(redactResultWith(node, redactor), secrets);
    if (key === "answer") return maskSecrets(redactor.value(node), secrets);
    return Object.fromEntries(
      Object.entries(node)
        .filter(([, item]) => item !== undefined)
        .map(([name, item]) => [KEYED_BY_VALUE.has(key) ? text(name) : name, visit(item, name, node.path)]),
    );
  };
  return redactor.untilClear(record as Json, (json) => visit(json, "", undefined)) as T;
}

/** A call's `reason` is a fixed word, and a person's is a sentence. */
const isIdentifier = (key: string, text: string): boolean =>
  IDENTIFIERS.has(key) || (key === "reason" && /^(?:refused|expired|stale|withdrawn)$/.test(text));

/** For a record whose fields were redacted when it was made. */
export function maskRecord<T extends object>(record: T, secrets: readonly Json[]): T {
  return redactRecord(record, new Redactor([]), secrets);
}

const CONDITIONS = new Set(["require", "when", "for_each", "read"]);
const LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![\w.])\d[\d.]*/g;
const ONLY_ARGUMENT_OF_LOOKUP = /(?<![\w.)\]])\w+\.\w+\($/;

/** A run's terms. A condition on a redacted field loses its literals, since one of them may be the field's value. */
export function redactTerms(terms: JsonObject, fields: readonly string[]): JsonObject {
  const redactor = new Redactor(fields);
  if (redactor.isEmpty) return terms;
  const visit = (node: Json, key: string): Json => {
    if (key === "subject") return redactor.value(node);
    if (CONDITIONS.has(key) && picksField(fields, JSON.stringify(node)))
      return typeof node === "string" ? withoutLiterals(node, fields) : REDACTED;
    if (typeof node === "string") return IDENTIFIERS.has(key) ? node : redactor.text(node);
    if (Array.isArray(node)) return node.map((item) => visit(item, key));
    if (!isObject(node)) return node;
    return Object.fromEntries(Object.entries(node).map(([name, item]) => [name, visit(item, name)]));
  };
  return redactor.untilClear(terms, (json) => visit(json, "") as JsonObject);
}

/** A condition as a message may quote it. */
export function quoteCondition(condition: Json, fields: readonly string[]): string {
  const text = typeof condition === "string" ? condition : JSON.stringify(condition);
  if (!picksField(fields, text)) return text;
  return typeof condition === "string" ? withoutLiterals(text, fields) : REDACTED;
}

/** The key of a record that is looked up stays, as in `desk.person("17")`. */
function withoutLiterals(condition: string, fields: readonly string[]): string {
  return condition.replaceAll(LITERAL, (literal, at: number) => {
    const lookup = ONLY_ARGUMENT_OF_LOOKUP.exec(condition.slice(Math.max(0, at - 200), at))?.[0];
    const isKey =
      lookup !== undefined && !picksField(fields, lookup) && condition.startsWith(").", at + literal.length);
    return isKey ? literal : `"${REDACTED}"`;
  });
}
