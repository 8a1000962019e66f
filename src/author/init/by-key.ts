import type { JsonObject } from "../../base/json.js";
import { check } from "./clauses.js";
import { isScalar, isStored } from "./fields.js";
import { isBound, isId, isKeyOf, type Pairing, readersIn } from "./pairing.js";
import { arg, newIdOf } from "./spelling.js";
import { type Param, singular, type Tool, wordsOf } from "./tool.js";
import { READING_VERBS } from "./vocabulary.js";

// A business system's verbs are its own: reinstate, reship, book. What is left to go by is the key that a write takes.

const MAX_READS = 2;

/** get_order_status reads the order, and get_order_notes does not. */
const WHOLE_RECORD = /^(status|profile|summary|record|data|information)$/;

const ownerOf = ({ words }: Param): string[] => words.slice(0, -1).map(singular);
const namedBy = ({ name }: Tool): string[] => wordsOf(name).map(singular);
const pairingOf = (reader: Tool, bindings: Pairing["bindings"]): Pairing => ({
  reader,
  bindings,
  params: bindings.map(({ param }) => param),
});

/** The reads that may show a write for which no read has the same noun, the likeliest first. */
export function pairingsByKey(writer: Tool, tools: readonly Tool[]): Pairing[] {
  // These leave the record that they name as it was, or change only what belongs to it.
  const isElsewhere = /^(delete|launch)$/.test(writer.kind ?? "") || /^(merge|fork)$/.test(writer.verb);
  const isMembership = writer.verb === "add" && writer.params.some((each) => isId(each) && isKeyOf(each, writer.noun));
  const mayOnlyRead = !writer.kind && namedBy(writer).some((word) => READING_VERBS.has(word));
  if (mayOnlyRead || isElsewhere || isMembership || writer.noun.includes("draft")) return [];
  const readers = readersIn(tools).filter(({ part, verb }) => part === undefined && !/search|find/.test(verb));
  const made = readers.flatMap((reader) => newRecord(writer, reader) ?? []);
  const named = readers
    .flatMap((reader) => namedRecord(writer, reader) ?? [])
    .map((pairing) => ({ pairing, fit: fitOf(writer, pairing) }))
    .filter(({ fit }) => fit > 0)
    .sort((a, b) => b.fit - a.fit);
  if (made[0] && isMadeBy(writer, made[0])) return [made[0]];
  return [...made.slice(0, 1), ...named.map(({ pairing }) => pairing)].slice(0, MAX_READS);
}

/** book_reservation makes what get_reservation(reservation_id) reads. */
function newRecord(writer: Tool, reader: Tool): Pairing | undefined {
  const [key, other] = reader.params.filter(({ required }) => required);
  if (!key || other || !isId(key) || writer.kind === "update" || writer.kind === "transition") return undefined;
  const owner = ownerOf(key).at(-1);
  const isGiven = writer.params.some(({ name }) => name === key.name);
  if (isGiven || owner === undefined || namedBy(writer).at(-1) !== owner || !readsWhole(writer, reader, key))
    return undefined;
  const pairing = pairingOf(reader, [{ param: key, from: undefined }]);
  const compound = [...namedBy(writer).slice(-2, -1), ...key.words].join("_");
  return { ...pairing, idNames: isMadeBy(writer, pairing) ? [key.name, "id"] : [compound, key.name] };
}

/** A replacement order may be an order, and a purchase order may not. */
function isMadeBy(writer: Tool, { reader }: Pairing): boolean {
  return !namedBy(writer)
    .slice(1, -1)
    .some((word) => word !== writer.verb && !reader.noun.includes(word) && word !== "api");
}

function namedRecord(writer: Tool, reader: Tool): Pairing | undefined {
  const all = reader.params.map((param) => ({
    param,
    from: writer.params.find(
      ({ words, required, types }) => required && isScalar(types) && words.join() === param.words.join(),
    ),
  }));
  const needed = all.filter(({ param }) => param.required);
  // A read that takes any one of several keys is given the first.
  const bindings = needed.length > 0 ? needed : all.filter(({ param, from }) => from && isId(param)).slice(0, 1);
  const isKeyed = bindings.every(({ from }) => from) && bindings.some(({ param }) => isId(param));
  // The comments on a ticket's file are not among the ticket's own.
  const isOtherList =
    reader.noun.at(-1) === writer.noun.at(-1) &&
    writer.params.some((param) => param.required && isId(param) && !bindings.some(({ from }) => from === param)) &&
    reader.kind === "list";
  return isKeyed && !isOtherList ? pairingOf(reader, bindings) : undefined;
}

/** Whether the read gives the very record that its key names. What stands before its verb is a namespace. */
function readsWhole(writer: Tool, reader: Tool, key: Param): boolean {
  const words = namedBy(reader);
  const object = reader.noun.filter((word) => words.lastIndexOf(word) > words.indexOf(reader.verb));
  const known = [...ownerOf(key), ...namedBy(writer)];
  return (
    reader.kind === "get" &&
    ownerOf(key).some((word) => object.includes(word)) &&
    object.every((word) => known.includes(word) || WHOLE_RECORD.test(word))
  );
}

function fitOf(writer: Tool, { reader, params }: Pairing): number {
  const nouns = [...new Set(reader.noun)];
  const shared = nouns.filter((word) => namedBy(writer).includes(word));
  const isWhole = params.some((key) => readsWhole(writer, reader, key));
  // Every read by policy_id has to do with a policy.
  if (!isWhole && shared.every((word) => params.flatMap(ownerOf).includes(word))) return 0;
  return 2 * shared.length + Number(isWhole) - (nouns.length - shared.length) / 10;
}

/** A check that looks for the write's values, and for what its reply says, wherever the record keeps them. */
export function checkByKey(writer: Tool, pairing: Pairing, conditions: string[] = []): JsonObject {
  const values = writer.params.filter((param) => !isBound(pairing, param) && isStored(param));
  const expect = writer.params.every(isStored)
    ? "${args}"
    : Object.fromEntries(values.map((param) => [param.name, `\${${arg(param)}}`]));
  const id = newIdOf(pairing)?.[0];
  if (id) {
    const isNew = `${id} != null && !args.exists(name, args[name] == ${id})`;
    return check(writer, pairing, [isNew], { expect, guess: isMadeBy(writer, pairing) ? "fields" : "record" });
  }
  const isEdited =
    writer.kind === "update" &&
    !values.some((param) => isId(param) && isKeyOf(param, writer.noun)) &&
    pairing.params.some(
      (key) => readsWhole(writer, pairing.reader, key) && ownerOf(key).every((word) => namedBy(writer).includes(word)),
    );
  return check(writer, pairing, conditions, { expect, guess: isEdited ? "fields" : "record" });
}
