import type { Json } from "./json.js";
import { parseExact } from "./json-text.js";

/** Text that nests deeper stays text: whatever walks a value does so by recursion. */
const MAX_DEPTH = 256;
const MAY_BE_JSON = /^\s*(?:[[{"]|-?\d|(?:true|false|null)\s*$)/;
/** At most one line, such as `Ticket 17:`, and the opening of a code fence. */
const LEAD = /^(?:[^\n]{0,300}(?::|\n)\s{0,9})?(?:```(?:json)?\s{0,9})?$/;
const REPORTS_FAILURE = /error|fail|exception|invalid|denied|not found|no such|cannot|could not|unable/i;

export function jsonOrText(text: string): Json {
  try {
    return MAY_BE_JSON.test(text) ? parseExact(text, MAX_DEPTH) : text;
  } catch {
    return text;
  }
}

/** The one object or list that a text presents, as in "Ticket 17:\n{…}". JSON that it merely quotes does not count. */
export function jsonInProse(prose: string): Json | undefined {
  const text = prose.trim();
  const start = text.search(/[[{]/);
  const end = Math.max(text.lastIndexOf("}"), text[start] === "[" ? text.lastIndexOf("]") : -1) + 1;
  const lead = text.slice(0, start);
  if (start < 0 || !LEAD.test(lead) || reportsFailure(lead) || !/^[ \t\r]*(?:\n|```|$)/.test(text.slice(end)))
    return undefined;
  // More JSON that was cut short.
  if (/\{|\[\s*["[]/.test(text.slice(end))) return undefined;
  const value = jsonOrText(text.slice(start, end));
  return typeof value === "object" ? value : undefined;
}

/** JSON that comes after such words describes the failure, and is not the record. */
export function reportsFailure(lead: string): boolean {
  return REPORTS_FAILURE.test(lead);
}
