import type { JsonObject } from "../../base/json.js";
import { member } from "../init/spelling.js";
import { paramsOf } from "../init/tool.js";
import { expectedOf, isUndescribed, storedName } from "./fields.js";
import type { ListReader, Reader } from "./lookups.js";
import { VARIABLE } from "./routes.js";
import { identityOf, recordIn } from "./shapes.js";
import { asKeyOf, undoBy } from "./undo.js";
import { type Draft, keyIn, template, type Write } from "./write.js";

type NewId = { value: string; isGiven: string; isGuess: boolean };

/**
 * A POST to a collection. The list shows that an item is new, and settles a lost reply, but only while it fits one
 * page. The new id finds the record in a collection of any size.
 */
export function created(write: Write): Draft | undefined {
  const { operation, route, keys, lookups, routes } = write;
  const list = lookups.list(route, operation);
  const item = lookups.record([...route, VARIABLE], operation);
  const id = item && newIdOf(write, item.operation, item.view);
  const inList = list && addedTo(write, list, id !== undefined && !id.isGuess);
  const byId = item && id && foundBy(write, item, id, inList !== undefined);
  const checks = [inList, byId].filter((check) => check !== undefined);
  if (checks.length === 0) return undefined;

  const remover = routes.find("DELETE", [...route, VARIABLE]);
  const listedKey = remover && list && inList && keyIn(list.view, remover);
  const undo = [
    ...(listedKey && !listedKey.isGuess
      ? undoBy(remover, [...keys, asKeyOf(remover, member("added", listedKey.field))], "added != null")
      : []),
    // An answer of 200 in place of 201 may be a record that was there already.
    ...(id && !id.isGuess && !mayExist(write)
      ? undoBy(remover, [...keys, asKeyOf(remover, id.value)], id.isGiven)
      : []),
  ];
  return { checks, undo };
}

function addedTo(write: Write, list: ListReader, isBrief: boolean): JsonObject | undefined {
  const { keys, sent } = write;
  const all = expectedOf(write, list.view);
  const required = paramsOf(sent.view).filter((param) => param.required);
  const naming = [...required.map(({ name }) => storedName(name, sent, list.view)), "name", "title"];
  const brief = Object.entries(all).filter(([name]) => naming.includes(name));
  const adds = isBrief && brief.length > 0 ? Object.fromEntries(brief) : all;
  const [first] = Object.entries(adds);
  if (!first) return undefined;
  const read = list.call(keys);
  const [field, value] = first;
  const isNew =
    mayExist(write) && typeof value === "string"
      ? `item_in(${read}, [${JSON.stringify(field)}], ${value.slice(2, -1)}) == null`
      : undefined;
  const when = [list.isWhole(keys), isNew].filter(Boolean).join(" && ");
  const key = identityOf(list.view) ?? "id";
  return { ...(when && { when }), read, guess: "values", adds, ...(key !== "id" && { key }) };
}

function foundBy(write: Write, item: Reader, id: NewId, isListed: boolean): JsonObject {
  const { keys, sent } = write;
  const read = item.call([...keys, id.value]);
  const isGuessed = isUndescribed(item.view);
  const fields = expectedOf(write, isGuessed ? sent.view : item.view);
  // If the wrong field is taken for the id, nothing is found, and the list has to decide.
  const guess = id.isGuess && isListed ? "record" : isGuessed ? "fields" : "values";
  const key = keyIn(item.view, item.operation);
  // With no field to compare, the record still has to exist.
  const isAlwaysSent = paramsOf(sent.view).some(
    ({ name, required }) => required && typeof fields[storedName(name, sent, item.view) ?? name] === "string",
  );
  const expect = key && !isAlwaysSent ? { [key.field]: template(id.value), ...fields } : fields;
  const form: JsonObject = Object.keys(expect).length > 0 ? { guess, expect } : { require: "after != null" };
  return { when: id.isGiven, read, ...form };
}

/** Where the reply says which record was made. */
function newIdOf(
  { operation, noun, routes }: Write,
  reader: Reader["operation"],
  record: Reader["view"],
): NewId | undefined {
  const { wrapper, view } = recordIn(routes.answer(operation), noun);
  const key = keyIn(isUndescribed(view) ? record : view, reader);
  if (!isUndescribed(view) && !key) return undefined;
  const value = member(wrapper === undefined ? "result" : member("result", wrapper), key?.field ?? "id");
  if (!isUndescribed(view)) return { value, isGiven: `default(${value}, "") != ""`, isGuess: key?.isGuess ?? false };
  const either = `default(${value}, located_id(result))`;
  return { value: either, isGiven: `${either} != ""`, isGuess: key?.isGuess ?? true };
}

function mayExist({ operation: { responses } }: Write): boolean {
  return "200" in responses && "201" in responses;
}
