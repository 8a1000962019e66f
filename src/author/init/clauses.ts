import type { JsonObject } from "../../base/json.js";
import { fieldsOf, isScalar, payloadOf, recordSchema } from "./fields.js";
import { isBound, isId, isKeyOf, type Pairing } from "./pairing.js";
import { arg, callOf, mapText } from "./spelling.js";
import type { Tool } from "./tool.js";

export type Form = (writer: Tool, pairing: Pairing, tools: readonly Tool[]) => JsonObject[];

/** A longer batch, read record by record, would come near the lookups that one call may make. */
const MAX_BATCH = 25;

const PAGING = /page|cursor|limit|offset|^(first|top|count|max\w*|size)$/i;
/** No API that we know of serves fewer by default. */
const SMALLEST_PAGE = 10;

export const SELECTS_ACTION = /^(action|operation|method)$/;

/** A check applies only if the call has what the read needs. A batch is checked whole or not at all. */
export function check(writer: Tool, pairing: Pairing, conditions: string[], body: JsonObject): JsonObject {
  const needs = pairing.bindings.flatMap(({ param, from }) =>
    param.required && from && !from.required ? [`${arg(from)} != null`] : [],
  );
  const isPlain = writer.params.flatMap((param) => {
    if (SELECTS_ACTION.test(param.name)) return `${arg(param)} in [null, "create", "update"]`;
    return param.words[0] === "dry" ? `${arg(param)} != true` : [];
  });
  const when = [...needs, ...isPlain, ...conditions].join(" && ");
  if (!writer.batch) return { ...(when && { when }), read: callOf(pairing), ...body };
  const list = arg(writer.batch);
  const whole = [
    ...(pairing.bindings.some(({ from }) => from?.place) ? [`size(${list}) <= ${MAX_BATCH}`] : []),
    ...(when ? [`${list}.all(item, ${when})`] : []),
  ].join(" && ");
  return { ...(whole && { when: whole }), for_each: list, read: callOf(pairing), ...body };
}

/** A record that does not exist yet shows its shape only after the write. Naming `result` makes a `when` wait for that. */
export function afterwards({ reader }: Pairing): string[] {
  return recordSchema(reader) ? [] : ["result != null"];
}

/** That the list was read to its end. */
export function isWhole(pairing: Pairing): string[] {
  const isPaged = pairing.reader.params.some(({ name }) => PAGING.test(name));
  return [`${callOf(pairing)} != null`, ...(isPaged ? [`size(${callOf(pairing)}) < ${SMALLEST_PAGE}`] : [])];
}

/** The record that the call names: the whole answer, or one item of a list. */
export function recordOf(writer: Tool, pairing: Pairing): string | undefined {
  const call = callOf(pairing);
  if (pairing.reader.kind !== "list") return call;
  const free = writer.params.filter((param) => param.required && !isBound(pairing, param));
  const ids = free.filter((param) => isId(param) || (param.name === writer.noun.at(-1) && writer.kind !== "update"));
  // In delete_reaction(award_id) the one id is the record's. In update_member(role_id) it is a value.
  const id = ids.find((param) => isKeyOf(param, writer.noun)) ?? (writer.kind !== "update" && !ids[1] && ids[0]);
  if (id) return `item_of(${call}, ${arg(id)})`;
  const name = free.find((param) => param.words.at(-1) === "name" && isKeyOf(param, writer.noun));
  return name && ids.length === 0 ? `item_like(${call}, {"name": ${arg(name)}})` : undefined;
}

/** The values to `expect`. For a map of fields or an item of a batch, `values` is the same as an expression. */
export function expectation(writer: Tool, pairing: Pairing) {
  const payload = payloadOf(writer);
  const fields = fieldsOf(writer, pairing);
  if (!payload && fields.length === 0) return undefined;
  if (!payload && !writer.batch)
    return { expect: Object.fromEntries(fields.map(({ name, param }) => [name, `\${${arg(param)}}`])) };
  const values = `without_nulls(${payload ? arg(payload) : mapText(fields.map(({ name, param }) => [name, arg(param)]))})`;
  return { values, expect: `\${${values}}` };
}

/** The values by which an item of a batch is found in a list. A list or a map among them may be kept in another form. */
export function identifying(writer: Tool, pairing: Pairing): string | undefined {
  const params = writer.params.filter((param) => !param.place || isScalar(param.types));
  return expectation({ ...writer, params }, pairing)?.values;
}
