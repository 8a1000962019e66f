import { afterwards, check, expectation, type Form, isWhole, recordOf } from "./clauses.js";
import { fieldsOf, payloadOf } from "./fields.js";
import { isThread } from "./pairing.js";
import { membersOf, replacementOf } from "./readings.js";
import { arg, callOf, newIdOf, quoted } from "./spelling.js";

export const updated: Form = (writer, pairing) => {
  const [read, wanted] = [recordOf(writer, pairing), expectation(writer, pairing)];
  if (!read || !wanted) return [];
  const isListed = pairing.reader.kind === "list";
  // An update may move an item out of its list, or off the page.
  const isSeen = isListed ? ["result != null", `${read} != null`] : [];
  return [check(writer, pairing, [...isSeen, wanted.shownIn(read)], { read, expect: wanted.expect })];
};

export const replaced: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  const isPlain = writer.params
    .filter(({ name }) => name === "encoding")
    .map((param) => `${arg(param)} in [null, "text"]`);
  if (!wanted) return [];
  const conditions = [...afterwards(pairing), ...isPlain, wanted.shownIn(callOf(pairing))];
  return [check(writer, pairing, conditions, { expect: wanted.expect })];
};

export const created: Form = (writer, pairing, tools) => {
  // A thread's text is in its first post, which a list of posts shows.
  if (isThread(writer.noun) && tools.some(({ kind, noun }) => kind === "list" && isThread(noun))) return [];
  const exists = { require: "after != null" };
  const id = newIdOf(pairing)?.[0];
  if (!id) return [check(writer, pairing, [], exists), ...replaced(writer, pairing, tools)];
  const wanted = expectation(writer, pairing);
  const conditions = [`${id} != null`, ...(wanted ? [wanted.shownIn(callOf(pairing))] : [])];
  return [check(writer, pairing, conditions, { ...(wanted && { expect: wanted.expect }), ...exists })];
};

export const added: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  if (!wanted || !(payloadOf(writer) ?? fieldsOf(writer, pairing).some(({ param }) => param.required))) return [];
  const list = callOf(pairing);
  const conditions = [...afterwards(pairing), ...isWhole(pairing), `${list}.all(each, ${wanted.shownIn("each")})`];
  if (!writer.batch) return [check(writer, pairing, conditions, { adds: wanted.expect })];
  // A batch may hold twins, or skip what is there already, so its items are found and not counted.
  return afterwards(pairing).length > 0
    ? []
    : [check(writer, pairing, conditions, { read: `item_like(${list}, ${wanted.values})`, expect: wanted.expect })];
};

export const revised: Form = (writer, pairing) => {
  const [old, fresh] = replacementOf(writer)?.map(arg) ?? [];
  const list = writer.batch && arg(writer.batch);
  // A later edit may rewrite what an earlier one put in.
  const isRewritten = list ? ` || item != ${list}[size(${list}) - 1] && !holds_text(after, ${old})` : "";
  const require = `after != before && (holds_text(after, ${fresh})${isRewritten})`;
  return [check(writer, pairing, [`${old} != ${fresh}`, `holds_text(${callOf(pairing)}, ${old})`], { require })];
};

/** Text that is put into a list of a record, or taken out of it. */
export const regrouped: Form = (writer, pairing) => {
  const [read, members] = [recordOf(writer, pairing), membersOf(writer)];
  if (!read || !members) return [];
  const listIn = (record: string): string => `field_of(${record}, ${quoted([`${writer.alias}s`])})`;
  const isAdded = writer.kind === "attach";
  const conditions = [...(isAdded ? afterwards(pairing) : []), `words_of(${listIn(read)}) != null`];
  // Some systems store a tag in lower case, and others keep both spellings.
  const require = isAdded
    ? `words_of(${arg(members)}).all(w, w in default(words_of(${listIn("after")}), []))`
    : `!${arg(members)}.exists(w, w in default(${listIn("after")}, []))`;
  return [check(writer, pairing, conditions, { read, require })];
};
