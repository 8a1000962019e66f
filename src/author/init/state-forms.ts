import { checkByKey } from "./by-key.js";
import { check, type Form, identifying, isWhole, recordOf } from "./clauses.js";
import { ARCHIVE_MARKS } from "./guards.js";
import { isBound, type Pairing } from "./pairing.js";
import { destinationOf } from "./readings.js";
import { arg, callOf, quoted } from "./spelling.js";
import { type Tool, wordsOf } from "./tool.js";

/** Anchored where a prefix would turn a word around: unresolved, incomplete, inactive. */
const END_STATES: Record<string, string> = {
  close: "clos|^(re)?solved|done|^complet",
  cancel: "cancel|void|terminat",
  reopen: "open|new|^active|unresolved|progress|pending",
  complete: "^complet|done|clos|^finish",
  resolve: "^(re)?solved|clos|done|fixed",
  pause: "paus|inactive|suspend|stop|down|hold",
  merge: "merg|clos|lock",
};

const HALTED = "^(paused|inactive|suspended|stopped|exited|archived|deleted|trashed)$";

const SOFT_DELETE = /archiv|trash|soft.?delet|deactivat/i;

const DEFERS = /auto|when|schedul|period|defer|later/i;

const GONE_OR_MARKED = { require: "after == null || is_marked_deleted(after)" };

export const deleted: Form = (writer, pairing, tools) => {
  // A store with no real folders lists a missing one as empty.
  if (pairing.reader.verb === "list") return [];
  const siblings = tools.filter(({ noun }) => noun.join() === writer.noun.join());
  const hints = [
    writer.definition.description ?? "",
    ...siblings.flatMap(({ params }) => params.map(({ name }) => name)),
  ];
  return [check(writer, pairing, [], hints.some((hint) => SOFT_DELETE.test(hint)) ? GONE_OR_MARKED : { gone: true })];
};

/** An item that was not seen in the list, perhaps for being on a later page, proves nothing by its absence. */
export const unlisted: Form = (writer, pairing) => {
  const values = writer.batch && pairing.reader.part && identifying(writer, pairing);
  const read = recordOf(writer, pairing) ?? (values && `item_like(${callOf(pairing)}, ${values})`);
  if (!read || SOFT_DELETE.test(writer.definition.description ?? "")) return [];
  return [check(writer, pairing, [`${read} != null`], { read, gone: true })];
};

export const archived: Form = (writer, pairing) => {
  const read = recordOf(writer, pairing);
  const showsIt = `type(${read}) == map && ${quoted(ARCHIVE_MARKS)}.exists(f, f in ${read})`;
  return read ? [check(writer, pairing, [showsIt], { read, ...GONE_OR_MARKED })] : [];
};

/** Only a read of what is known about a path serves for a folder as well as for a file. */
export const relocated: Form = (writer, pairing) => {
  const to = destinationOf(writer);
  const source = pairing.bindings.find(({ from }) => from?.words.join() === "path");
  if (!to || !source?.from || !/info|stat|metadata/i.test(pairing.reader.name)) return [];
  const there = {
    ...pairing,
    bindings: pairing.bindings.map((each) => (each === source ? { ...each, from: to } : each)),
  };
  const differs = [`${arg(source.from)}.lower() != ${arg(to)}.lower()`];
  return [check(writer, pairing, differs, { gone: true }), check(writer, there, differs, { require: "after != null" })];
};

function isNow({ params }: Tool): string[] {
  return params.filter(({ name }) => DEFERS.test(name)).map((param) => `${arg(param)} in [null, false]`);
}

/** What a record must show beforehand, and what holds of it once it has reached its end. */
function ending({ kind, verb }: Tool, { reader }: Pairing, read: string): [before: string, after: string] {
  // Most systems keep no draft once it is sent.
  if (kind === "publish") {
    return [`${read} != null`, 'after == null || after != before && !status_of(after).matches("(?i)draft")'];
  }
  // Many lists show only what is still open.
  const mayLeave = reader.kind === "list" ? "after == null || " : "";
  return [`status_of(${read}) != ""`, `${mayLeave}status_of(after).matches("(?i)${END_STATES[verb]}")`];
}

export const ended: Form = (writer, pairing, tools) => {
  const read = recordOf(writer, pairing);
  if (!read) return swept(writer, pairing, tools);
  const [shown, require] = ending(writer, pairing, read);
  const byStatus = check(writer, pairing, [...isNow(writer), shown], { read, require });
  if (writer.kind !== "transition" || writer.batch || pairing.reader.kind === "list") return [byStatus];
  return [byStatus, checkByKey(writer, pairing, [`status_of(${read}) == ""`])];
};

/** A write to all that a list holds. An argument that the list does not take might narrow it. */
const swept: Form = (writer, pairing) => {
  const isForAll = wordsOf(writer.name).includes("all") || /^\w+ all /.test(writer.definition.description ?? "");
  const others = writer.params.filter((param) => !isBound(pairing, param));
  if (!isForAll || others.some(({ required }) => required)) return [];
  const list = callOf(pairing);
  const [shown, require] = ending(writer, pairing, "each");
  const conditions = [
    ...others.map((param) => `${arg(param)} == null`),
    ...isWhole(pairing),
    `${list}.all(each, field_of(each, ["id"]) != null && ${shown})`,
  ];
  return [check(writer, pairing, conditions, { for_each: list, read: `item_of(${list}, item.id)`, require })];
};

/** Systems have too many words for "running", so it only has to be no longer halted. */
export const resumed: Form = (writer, pairing) => {
  const isHalted = (record: string): string => `status_of(${record}).matches("(?i)${HALTED}")`;
  const require = `after != null && !${isHalted("after")}`;
  return [check(writer, pairing, [...isNow(writer), isHalted(callOf(pairing))], { require })];
};
