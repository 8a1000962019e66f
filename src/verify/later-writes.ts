import { canonical, isObject, type Json } from "../base/json.js";
import type { Call } from "../model/call.js";
import type { Evidence } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { matches, same } from "./compare.js";
import { itemsOf, listChange } from "./items.js";
import { continues, isOtherAccount, takesNoArguments } from "./other-account.js";
import { overlaps, valueAt } from "./paths.js";
import { normalizeRecord, parseRecord } from "./record-identity.js";
import { normalizeForLock } from "./spelling.js";

// Whose work a recheck is looking at, where the checks of later writes do not say.

/** Whether `later` may be why something that `earlier` did has not lasted. That confirms nothing: it only lifts the blame. */
export function mayExplain(later: Call, earlier: Call, lapse: Finding): boolean {
  const { record, path, actual = null } = lapse;
  if (record === undefined) return false;
  const seen = later.evidence.filter((each) => isAbout(each, record) && each.after !== undefined);
  const showsIt = ({ changed, after = null }: Evidence): boolean =>
    overlaps(changed, path) && same(valueAt(after, path) ?? null, actual);
  if (isOtherAccount(later, earlier)) {
    const ours = earlier.evidence.filter((each) => each.record === record);
    if (seen.length > 0) return seen.some((next) => showsIt(next) && ours.some((old) => continues(old, next)));
    if (ours.some(takesNoArguments)) return false;
  }
  // Another agent's write counts only if it was verified, as it would have under the same spelling of the record.
  if (later.agent.id !== earlier.agent.id) return later.outcome === "verified" && seen.some(showsIt);
  if (seen.some(showsIt)) return true;

  const given = argumentsOf(later.args);
  const field = path.split(".").at(-1) ?? "";
  const setsField = given.some(({ name }) => name === field);
  const setsValue = given.some(({ name, value }) => (name === field || !later.evidence.length) && same(value, actual));
  if (seen.length > 0) return later.outcome !== "verified" && setsField && setsValue;
  if (!namesRecord(later, earlier, lapse)) return false;
  if (later.outcome === "verified") return setsField && setsValue;
  // The tool takes the field by name, and this call left it out.
  const leftOut = later.tool === earlier.tool && argumentsOf(earlier.args).some(({ name }) => name === field);
  return setsField || setsValue || !(leftOut || (onlyAdds(later) && isAsBefore(earlier, lapse)));
}

/** A comment or a note on a record is no reason for one of its fields to go back to its old value. */
function onlyAdds({ tool }: Call): boolean {
  return wordsOf(tool.slice(tool.indexOf(".") + 1)).some((word) => /^(?:add|create|comment|note)$/.test(word));
}

function isAsBefore({ evidence }: Call, { record, path, actual = null }: Finding): boolean {
  const before = evidence.find((each) => each.record === record && isObject(each.before))?.before;
  return before !== undefined && same(valueAt(before, path) ?? null, actual) && !Array.isArray(actual);
}

/** Whether `other` may have added the item that a check of `evidence` found. */
export function mayHaveAdded(other: Call, call: Call, evidence: Evidence): boolean {
  const { record, before, after, expected = null } = evidence;
  if (!evidence.adding || record === undefined) return false;
  const theirs = other.evidence.filter((each) => isAbout(each, record));
  if (theirs.length === 0)
    return other.locks.some((lock) => call.locks.includes(lock)) || namesRecord(other, call, { record, path: "" });
  const { added } = listChange(itemsOf(before) ?? [], itemsOf(after) ?? [], "id");
  const found = added.filter((item) => matches(expected, item, evidence));
  return theirs.some((each) => !each.adding || found.some((item) => matches(each.expected ?? {}, item, each)));
}

function isAbout(evidence: Evidence, record: string): boolean {
  return evidence.record !== undefined && normalizeRecord(evidence.record) === normalizeRecord(record);
}

/** Whether a call's arguments name the record. Ticket 18 is not user 18, so the call must be about the same kind of thing. */
function namesRecord(later: Call, earlier: Call, { record = "", path, actual }: Omit<Finding, "kind">): boolean {
  if (later.tool.split(".")[0] !== earlier.tool.split(".")[0]) return false;
  const ids = parseRecord(record).args.map(spelling);
  const naming = (call: Call) => argumentsOf(call.args).filter(({ value }) => ids.includes(spelling(value)));
  const [ours, theirs] = [naming(earlier), naming(later)];
  // An id that the earlier call did not take from its arguments is a constant of its check, or came with its result.
  const needed = ours.length > 0 ? ours.map(({ value }) => spelling(value)) : ids;
  if (!needed.every((id) => theirs.some(({ value }) => spelling(value) === id))) return false;
  if (later.tool === earlier.tool)
    return ours.every((one) =>
      theirs.some(({ name, value }) => name === one.name && spelling(value) === spelling(one.value)),
    );

  const lookup = record.slice(record.indexOf(".") + 1, record.indexOf("("));
  const state = typeof actual === "string" ? actual : "";
  const kind = [...nounsOf(earlier), ...wordsOf([lookup, path, state, ...ours.map(({ name }) => name)].join(" "))];
  const about = [...nounsOf(later), ...wordsOf(theirs.map(({ name }) => name).join(" "))];
  return about.length === 0 || about.some((word) => kind.includes(word));
}

/** What a tool is about, by its name. A name of one word is taken for a verb. */
function nounsOf({ tool }: Call): string[] {
  const words = wordsOf(tool.slice(tool.indexOf(".") + 1));
  return words.length > 1 ? words.filter((word) => !VERBS.test(word)) : [];
}

const VERBS = /^(?:add|create|update|edit|set|put|patch|delete|remove|modify|change|write|save)$/;

function wordsOf(text: string): string[] {
  const words =
    text
      .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  return words.map((word) => word.replace(/s$/, "")).filter((word) => word !== "id");
}

function spelling(value: Json): string {
  return canonical(normalizeForLock(value));
}

/** Every value in the arguments, at any depth, with the name that it stands under. */
function argumentsOf(value: Json, name = ""): { name: string; value: Json }[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, inner]) => argumentsOf(inner, key));
  return [{ name, value }, ...(Array.isArray(value) ? value.flatMap((item) => argumentsOf(item, name)) : [])];
}
