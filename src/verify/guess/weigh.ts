import type { Json } from "../../base/json.js";
import { recordIn } from "../../expr/shapes.js";
import type { Finding } from "../../model/receipt.js";
import { matches } from "../compare.js";
import { type AssertionResult, checkAdds, type Observed } from "../forms.js";
import { itemsOf, listChange } from "../items.js";
import { field, pruned } from "../paths.js";
import type { Scope } from "../scope.js";
import { type Reading, readFields } from "./fields.js";
import { snake } from "./locate.js";
import { claimsOf, INCIDENTAL } from "./reply.js";
import { isBlank } from "./resemble.js";

/** What a check with `guess` makes of a record. It has no assertion if the record settles nothing. */
export interface Weighed {
  assertion?: AssertionResult;
  /** Values that were stored differently, by tidying or by mistake. */
  doubts: Omit<Finding, "kind">[];
  /** The expected values that the record does not show, each as its keys. */
  unshown: string[][];
  /** Why it settles nothing. It quotes no value. */
  aside?: string;
  metBefore?: boolean;
}

type Shown = Exclude<Reading, { state: "unshown" }>;

const NOT_SHOWN = "the record shows none of the values that were sent";

const having = (readings: Reading[], ...states: Shown["state"][]): Shown[] =>
  readings.filter((each): each is Shown => states.some((state) => state === each.state));
const differing = ({ path, sent, stored }: Shown) => ({ path, expected: sent, actual: stored });
const unshownIn = (readings: Reading[]): string[][] =>
  readings.filter(({ state }) => state === "unshown").map(({ keys }) => keys);
const aside = (why: string): Weighed => ({ doubts: [], unshown: [], aside: why });

export function weighExpect({ check: { guess }, context }: Scope, expected: Json, observed: Observed): Weighed {
  const { before, after, changes } = observed;
  const failed = (failures: Weighed["doubts"], lasting: AssertionResult["lasting"] = []): Weighed => {
    const intended = failures.map(({ path }) => path);
    const moved = changes.some(({ path }) => !INCIDENTAL.test(snake(path)));
    return { assertion: { failures, intended, moved, lasting }, doubts: [], unshown: [] };
  };
  if (after === null) {
    const isDue = guess === "values" || (guess === "fields" && before === undefined);
    return isDue ? failed([{ path: "", message: "it does not exist" }]) : aside("the read finds no such record");
  }

  const reply = recordIn(context.vars.result ?? null);
  const claims = claimsOf(reply, typeof context.vars.tool === "string" ? context.vars.tool : "", before, after);
  const sent = readFields(expected, before, after);
  const claimed = guess === "values" || before === undefined ? [] : readFields(claims.fields, before, after);
  const [landed, held] = [having(sent, "landed"), having(sent, "landed", "kept")];
  const stale = having(sent, "stale");
  const isUntouched = before !== undefined && changes.every(({ path }) => INCIDENTAL.test(snake(path)));
  // A server that tidies a value does not answer with the untidied one.
  const isDenied = ({ keys, sent: value }: Shown): boolean => matches(value, field(reply, keys.at(-1) ?? "") ?? null);
  const wrong = {
    values: [
      ...stale.filter(({ isExact }) => isExact || isUntouched),
      ...having(sent, "other").filter((each) => each.isExact && (typeof each.stored === "boolean" || isDenied(each))),
    ].filter((each) => each.isExact || stale.length > 1),
    fields: isUntouched && !claims.isAboutAnother ? stale.filter((each) => each.isExact || stale.length > 1) : [],
    record: [],
  }[guess ?? "values"];
  const unmoved = [
    ...stale.filter(({ keys }) => !claims.isAboutAnother && snake(keys.at(-1) ?? "").startsWith("new_")),
    ...having(claimed, "stale").filter(({ keys, isExact }) => isExact && claims.isFirm(keys[0] ?? "")),
  ];
  const failures = wrong.length > 0 || !isUntouched ? wrong : unmoved;
  // Other tools may rightly change a record that was only guessed at.
  const lasting = (guess === "record" ? [] : [...held, ...failures])
    .filter(({ path }) => path !== "")
    .map(({ path, sent: value }) => ({ kind: "field" as const, path, value }));
  if (failures.length > 0) return failed(failures.map(differing), lasting);

  // The reply is this record with the new field, and the record itself still lacks it.
  const promised = sent.filter(
    (each) =>
      each.state === "unshown" && !isBlank(each.sent) && matches(each.sent, claims.fields[each.keys.join(".")] ?? null),
  );
  if (guess === "values" && isUntouched && promised.length > 0 && held.length === 0)
    return failed(promised.map(({ keys, sent: value }) => ({ path: keys.join("."), expected: value, actual: null })));

  const isSeen = landed.length > 0 || having(claimed, "landed").length > 0 || claims.isNowMentioned;
  if (guess === "record" && !isSeen && having(sent, "tidied").length === 0)
    return aside(isUntouched ? "the record has not changed, and may not be the one that shows this call" : NOT_SHOWN);
  const doubts = [...having(sent, "tidied", "other"), ...stale.filter(({ isExact }) => isExact)];
  if (doubts.length > 0) return { doubts: doubts.map(differing), unshown: [] };
  const unshown = [...unshownIn(sent), ...stale.map(({ keys }) => keys)];
  const isNew = (before ?? null) === null && guess !== "record";
  if (!isSeen && (held.length === 0 || unshown.length > 0)) return aside(NOT_SHOWN);
  const intended = guess === "values" && !isNew ? held.map(({ path }) => path) : [""];
  return { assertion: { failures: [], intended, moved: isSeen, lasting }, doubts: [], unshown, metBefore: !isSeen };
}

export function weighAdds(scope: Scope, expected: Json, observed: Observed): Weighed {
  const [before, after] = [itemsOf(observed.before), observed.after];
  if (!before || !Array.isArray(after)) return aside("the read did not give a whole list");
  const candidates = listChange(before, after, scope.check.key).added.map((item) => {
    const readings = readFields(expected, undefined, item);
    return { item, readings, held: having(readings, "landed"), unlike: having(readings, "tidied", "other") };
  });
  const [best] = candidates.sort((a, b) => b.held.length - a.held.length || a.unlike.length - b.unlike.length);
  if (best && best.held.length + best.unlike.length === 0) return aside(NOT_SHOWN);
  const isOurs = best !== undefined && having(best.readings, "landed", "tidied").length > 0;
  if (isOurs && best.unlike.length > 0) return { doubts: best.unlike.map(differing), unshown: [] };

  const paths = best?.held.map(({ path }) => path) ?? [];
  const isKept = (path: string): boolean => paths.some((each) => `${each}.`.startsWith(`${path}.`));
  const checked = checkAdds(scope, isOurs ? pruned(best.item, isKept) : expected, observed);
  if ("error" in checked) return aside(checked.error);
  return { assertion: checked.value, doubts: [], unshown: unshownIn(best?.readings ?? []) };
}
