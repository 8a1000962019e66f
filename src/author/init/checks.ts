import type { JsonObject } from "../../base/json.js";
import { type Field, fieldsOf, isScalar, payloadOf, recordSchema } from "./fields.js";
import { isId, isKeyOf, type Pairing, pairingsOf } from "./pairing.js";
import { arg, callOf, newIdOf, quoted } from "./spelling.js";
import type { Kind, Tool } from "./tool.js";

/** The read-back of one write. */
export interface Draft {
  pairing: Pairing;
  checks: JsonObject[];
  /** The arguments that it neither reads by nor compares. */
  unread: string[];
  /** For checks that wait for the result, and so give no lock of their own. */
  lock: string | undefined;
}

type Form = (writer: Tool, pairing: Pairing, tools: readonly Tool[]) => JsonObject[];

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

const PAGING = /page|cursor|limit|offset|^(first|top|count|max\w*|size)$/i;
/** No API that we know of serves fewer by default. */
const SMALLEST_PAGE = 10;

const SOFT_DELETE = /archiv|trash|soft.?delet|deactivat/i;

const DEFERS = /auto|when|schedul|period|defer|later/i;

/** The first way of reading the record that yields a check. */
export function choosePairing(writer: Tool, tools: readonly Tool[]): Pairing | undefined {
  // What such a tool does depends on an argument, which a person has to spell out.
  if (writer.params.some(({ name }) => /^(action|operation|method)$/.test(name))) return undefined;
  return pairingsOf(writer, tools).find((pairing) => draftChecks(writer, pairing, tools).checks.length > 0);
}

export function draftChecks(writer: Tool, pairing: Pairing, tools: readonly Tool[]): Draft {
  const checks = formOf(writer, pairing)?.(writer, pairing, tools) ?? [];
  const compared = JSON.stringify(checks.map(({ read, expect, adds }) => [read, expect, adds]));
  const named = new Set([...compared.matchAll(/args(?:\.(\w+)|\[\\"(.*?)\\"\])/g)].map(([, a, b]) => a ?? b));
  const isLate = checks.every(({ when }) => typeof when === "string" && /(^|&& )(result|new_\w+) != null/.test(when));
  return {
    pairing,
    checks,
    lock: isLate ? lockOf(writer, pairing) : undefined,
    unread: writer.params.map(({ name }) => name).filter((name) => !named.has(name)),
  };
}

function lockOf({ name, params }: Tool, { bindings }: Pairing): string {
  const keys = params.filter((param) => param.required && (isId(param) || bindings.some(({ from }) => from === param)));
  const values = keys.filter(({ types }) => isScalar(types)).map((param) => `string(${arg(param.name)})`);
  return [JSON.stringify(name), ...values].join(' + " " + ');
}

/** A record that does not exist yet shows its shape only after the write. Naming `result` makes a `when` wait for that. */
function afterwards({ reader }: Pairing): string[] {
  return recordSchema(reader) ? [] : ["result != null"];
}

function formOf({ kind, verb, noun }: Tool, { reader }: Pairing): Form | undefined {
  // A merge ends a request for one. A branch or a contact that is merged has no such status.
  if (verb === "merge" && !/^(request|pr|mr)$/.test(noun.at(-1) ?? "")) return undefined;
  const forms: Partial<Record<Kind, Form>> =
    reader.kind === "list"
      ? { create: added, delete: unlisted, transition: movedInList }
      : {
          create: created,
          launch: created,
          upsert: replaced,
          update: updated,
          delete: deleted,
          transition: moved,
          resume: resumed,
        };
  return kind && forms[kind];
}

/** A check applies only if the call has what the read needs. */
function check(writer: Tool, pairing: Pairing, conditions: string[], body: JsonObject): JsonObject {
  const needs = pairing.bindings.flatMap(({ param, from }) =>
    param.required && from && !from.required ? [`${arg(from.name)} != null`] : [],
  );
  const isDry = writer.params.filter(({ words }) => words[0] === "dry").map(({ name }) => `${arg(name)} != true`);
  const when = [...needs, ...isDry, ...conditions].join(" && ");
  return { ...(when && { when }), read: callOf(pairing), ...body };
}

/** `expect`, and the test that a record has those fields in a form that can be compared. */
function expectation(writer: Tool, pairing: Pairing) {
  const payload = payloadOf(writer);
  if (payload) {
    const values = `without_nulls(${arg(payload.name)})`;
    return { expect: `\${${values}}`, shownIn: (record: string) => `shows(${record}, ${values}, ${values}.map(f, f))` };
  }
  const fields = fieldsOf(writer, pairing);
  if (fields.length === 0) return undefined;
  return {
    expect: Object.fromEntries(fields.map(({ name, param }) => [name, `\${${arg(param.name)}}`])),
    shownIn: (record: string) => `shows(${record}, ${givenAs(fields)}, ${quoted(fields.map(({ name }) => name))})`,
  };
}

function givenAs(fields: Field[]): string {
  const renamed = fields.filter(({ name, param }) => name !== param.name);
  const entries = renamed.map(({ name, param }) => `${JSON.stringify(name)}: ${arg(param.name)}`);
  return renamed.length === 0 ? "args" : `merge(args, {${entries.join(", ")}})`;
}

const updated: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  return wanted ? [check(writer, pairing, [wanted.shownIn(callOf(pairing))], { expect: wanted.expect })] : [];
};

const replaced: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  const encoded = writer.params.filter(({ name }) => name === "encoding").map(({ name }) => `!has(args.${name})`);
  if (!wanted) return [];
  return [
    check(writer, pairing, [...afterwards(pairing), ...encoded, wanted.shownIn(callOf(pairing))], {
      expect: wanted.expect,
    }),
  ];
};

const created: Form = (writer, pairing, tools) => {
  const exists = { require: "after != null" };
  const id = newIdOf(pairing)?.[0];
  if (!id) return [check(writer, pairing, [], exists), ...replaced(writer, pairing, tools)];
  const wanted = expectation(writer, pairing);
  const conditions = [`${id} != null`, ...(wanted ? [wanted.shownIn(callOf(pairing))] : [])];
  return [check(writer, pairing, conditions, { ...(wanted && { expect: wanted.expect }), ...exists })];
};

const deleted: Form = (writer, pairing, tools) => {
  const siblings = tools.filter(({ noun }) => noun.join() === writer.noun.join());
  const hints = [
    writer.definition.description ?? "",
    ...siblings.flatMap(({ params }) => params.map(({ name }) => name)),
  ];
  const isSoft = hints.some((hint) => SOFT_DELETE.test(hint));
  return [
    check(writer, pairing, [], isSoft ? { require: "after == null || is_marked_deleted(after)" } : { gone: true }),
  ];
};

function isNow({ params }: Tool): string[] {
  return params.filter(({ name }) => DEFERS.test(name)).map(({ name }) => `${arg(name)} in [null, false]`);
}

const hasEnded = ({ verb }: Tool): string => `status_of(after).matches("(?i)${END_STATES[verb]}")`;

const moved: Form = (writer, pairing) => [
  check(writer, pairing, [...isNow(writer), `status_of(${callOf(pairing)}) != ""`], { require: hasEnded(writer) }),
];

/** Systems have too many words for "running", so it only has to be no longer halted. */
const resumed: Form = (writer, pairing) => {
  const isHalted = (record: string): string => `status_of(${record}).matches("(?i)${HALTED}")`;
  const require = `after != null && !${isHalted("after")}`;
  return [check(writer, pairing, [...isNow(writer), isHalted(callOf(pairing))], { require })];
};

const added: Form = (writer, pairing) => {
  const wanted = expectation(writer, pairing);
  if (!wanted || !(payloadOf(writer) ?? fieldsOf(writer, pairing).some(({ param }) => param.required))) return [];
  const list = callOf(pairing);
  const isPaged = pairing.reader.params.some(({ name }) => PAGING.test(name));
  const isWhole = isPaged ? [`size(${list}) < ${SMALLEST_PAGE}`] : [];
  const conditions = [
    ...afterwards(pairing),
    `${list} != null`,
    ...isWhole,
    `${list}.all(each, ${wanted.shownIn("each")})`,
  ];
  return [check(writer, pairing, conditions, { adds: wanted.expect })];
};

function itemIn(writer: Tool, pairing: Pairing): string | undefined {
  const ids = writer.params.filter(
    (param) => param.required && isId(param) && !pairing.bindings.some(({ from }) => from === param),
  );
  const id = ids.length === 1 ? ids[0] : ids.find((param) => isKeyOf(param, writer.noun));
  return id && `item_of(${callOf(pairing)}, ${arg(id.name)})`;
}

/** An item that was not seen in the list, perhaps for being on a later page, proves nothing by its absence. */
const unlisted: Form = (writer, pairing) => {
  const read = itemIn(writer, pairing);
  if (!read || SOFT_DELETE.test(writer.definition.description ?? "")) return [];
  return [check(writer, pairing, [`${read} != null`], { read, gone: true })];
};

/** Many lists show only what is still open. */
const movedInList: Form = (writer, pairing) => {
  const read = itemIn(writer, pairing);
  const require = `after == null || ${hasEnded(writer)}`;
  return read ? [check(writer, pairing, [...isNow(writer), `status_of(${read}) != ""`], { read, require })] : [];
};
