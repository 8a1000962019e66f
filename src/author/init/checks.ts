import type { JsonObject } from "../../base/json.js";
import { checkByKey, pairingsByKey } from "./by-key.js";
import { type Form, SELECTS_ACTION } from "./clauses.js";
import { added, created, regrouped, replaced, revised, updated } from "./content-forms.js";
import { isScalar } from "./fields.js";
import { isBound, isId, type Pairing, pairingsOf } from "./pairing.js";
import { readingsOf } from "./readings.js";
import { arg } from "./spelling.js";
import { archived, deleted, ended, relocated, resumed, unlisted } from "./state-forms.js";
import type { WriteKind, Tool } from "./tool.js";

/** The read-back of one write. */
export interface Draft {
  /** The first gives the lock. */
  pairings: Pairing[];
  /** The reads were chosen only by the keys that they take. */
  isByKey: boolean;
  checks: JsonObject[];
  /** The arguments that it neither reads by nor compares. */
  unread: string[];
  /** For checks that wait for the result, and so give no lock of their own. */
  lock: string | undefined;
}

type Forms = Partial<Record<WriteKind, Form>>;

const BY_EITHER: Forms = {
  update: updated,
  attach: regrouped,
  detach: regrouped,
  archive: archived,
  transition: ended,
  publish: ended,
};
const BY_LIST: Forms = { ...BY_EITHER, create: added, delete: unlisted };
const BY_GET: Forms = {
  ...BY_EITHER,
  create: created,
  launch: created,
  upsert: replaced,
  revise: revised,
  delete: deleted,
  relocate: relocated,
  resume: resumed,
};

export type Choice = Pick<Draft, "pairings" | "isByKey"> & { writer: Tool };

/** The first way of understanding the write and of reading its record that yields a check. */
export function chooseReads(tool: Tool, tools: readonly Tool[]): Choice {
  // What such a tool does depends on an argument, which a person has to spell out.
  const byName = (tool.params.some(({ name }) => SELECTS_ACTION.test(name)) ? [] : readingsOf(tool, tools))
    .flatMap((writer) => pairingsOf(writer, tools).map((pairing) => ({ writer, pairings: [pairing], isByKey: false })))
    .find((choice) => draftChecks(choice, tools));
  if (byName) return byName;
  const params = tool.params.filter(({ name }) => !SELECTS_ACTION.test(name));
  // Without its action, it is not known to be an update.
  const writer: Tool = params.length === tool.params.length ? tool : { ...tool, params, kind: "other" };
  return { writer, pairings: pairingsByKey(writer, tools), isByKey: true };
}

export function draftChecks({ writer, pairings, isByKey }: Choice, tools: readonly Tool[]): Draft | undefined {
  const checks = pairings.flatMap((each) =>
    isByKey ? [checkByKey(writer, each)] : (formOf(writer, each)?.(writer, each, tools) ?? []),
  );
  const [pairing] = pairings;
  if (!pairing || checks.length === 0) return undefined;
  const compared = JSON.stringify(checks.map(({ read, expect, adds, require }) => [read, expect, adds, require]));
  const isNamed = (value: string): boolean =>
    compared
      .split(JSON.stringify(value).slice(1, -1))
      .slice(1)
      .some((rest) => !/^\w/.test(rest));
  const isLate = checks
    .slice(0, isByKey ? 1 : undefined)
    .every(({ when }) => typeof when === "string" && /\b(?<!\.)(result|(new|made)_\w+) != null/.test(when));
  return {
    pairings,
    isByKey,
    checks,
    lock: isLate ? lockOf(writer, pairing) : undefined,
    unread: writer.params.filter((param) => !isNamed(arg(param))).map(({ name }) => name),
  };
}

function lockOf({ name, params }: Tool, pairing: Pairing): string {
  const keys = params.filter((param) => param.required && !param.place && (isId(param) || isBound(pairing, param)));
  const values = keys.filter(({ types }) => isScalar(types)).map((param) => `string(${arg(param)})`);
  return [JSON.stringify(name), ...values].join(' + " " + ');
}

function formOf({ kind, verb, noun }: Tool, { reader }: Pairing): Form | undefined {
  // A merge ends a request for one. A branch or a contact that is merged has no such status.
  if (verb === "merge" && !/^(request|pr|mr)$/.test(noun.at(-1) ?? "")) return undefined;
  return kind && (reader.kind === "list" ? BY_LIST : BY_GET)[kind];
}
