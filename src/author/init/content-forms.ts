import { afterwards, check, expectation, type Form, identifying, isWhole, recordOf } from "./clauses.js";
import { fieldsOf, isScalar, payloadOf } from "./fields.js";
import { isId, isThread } from "./pairing.js";
import { membersOf, replacementOf } from "./readings.js";
import { arg, callOf, newIdOf, quoted } from "./spelling.js";

export const updated: Form = (writer, pairing) => {
  const [read, wanted] = [recordOf(writer, pairing), expectation(writer, pairing)];
  if (!read || !wanted) return [];
  const isListed = pairing.reader.kind === "list";
  // An update may move an item out of its list, or off the page.
  const isSeen = isListed ? ["result != null", `${read} != null`] : [];
  // Beside the status, update_order_status may take values that are not the order's.
  const isWholeRecord = isListed || writer.noun.at(-1) === pairing.reader.noun.at(-1);
  return [check(writer, pairing, isSeen, { read, expect: wanted.expect, guess: isWholeRecord ? "values" : "fields" })];
};

export const replaced: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  const isPlain = writer.params
    .filter(({ name }) => name === "encoding")
    .map((param) => `${arg(param)} in [null, "text"]`);
  if (!wanted) return [];
  return [check(writer, pairing, isPlain, { expect: wanted.expect, guess: "values" })];
};

export const created: Form = (writer, pairing, tools) => {
  // A thread's text is in its first post, which a list of posts shows.
  if (isThread(writer.noun) && tools.some(({ kind, noun }) => kind === "list" && isThread(noun))) return [];
  const exists = { require: "after != null" };
  const id = newIdOf(pairing)?.[0];
  if (!id) return [check(writer, pairing, [], exists), ...replaced(writer, pairing, tools)];
  const wanted = expectation(writer, pairing);
  return [check(writer, pairing, [`${id} != null`], wanted ? { expect: wanted.expect, guess: "values" } : exists)];
};

export const added: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  if (
    !wanted ||
    !(
      payloadOf(writer) ??
      fieldsOf(writer, pairing).some(({ param }) => param.required && isScalar(param.types) && !isId(param))
    )
  )
    return [];
  const list = callOf(pairing);
  const conditions = isWhole(pairing);
  if (!writer.batch) return [check(writer, pairing, conditions, { adds: wanted.expect, guess: "values" })];
  // A batch may hold twins, or skip what is there already, so its items are found and not counted.
  const values = identifying(writer, pairing);
  return afterwards(pairing).length > 0 || !values
    ? []
    : [
        check(writer, pairing, conditions, {
          read: `item_like(${list}, ${values})`,
          expect: wanted.expect,
          guess: "values",
        }),
      ];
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
