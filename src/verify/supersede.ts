import { extended } from "../base/extended.js";
import { canonical } from "../base/json.js";
import type { Evidence, Postcondition } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { matches } from "./compare.js";
import { findItem, idText, type ItemPostcondition } from "./items.js";
import { continues } from "./other-account.js";
import { covered, covers, overlaps } from "./paths.js";
import { expectedFields } from "./plan.js";
import { isLive, lapse } from "./postconditions.js";
import { idsOf, isAddedItem, isRespelt, locate, normalizeRecord, parseRecord } from "./record-identity.js";
import { normalizeForLock } from "./spelling.js";

export interface Superseded {
  evidence: Evidence[];
  /** The later write bears on the earlier one, whose evidence has changed. */
  touched: boolean;
  /** It undid something that the earlier one did, and sending that one again would double nothing. */
  overwritten: boolean;
  /** The earlier write had findings, and later writes have now dealt with them all. */
  mended: boolean;
}

/** Keys to index writes by: two writes can only supersede each other if they share one. */
export function subjectsOf(evidence: Evidence[]): string[] {
  const subjects = evidence.flatMap((each) => {
    if (each.record === undefined) return [];
    if (each.ofRow) return [each.record];
    const { upstream, args } = parseRecord(each.record);
    const added = addedItems(each).flatMap(({ key, value }) => (key === null ? [] : [idText(value)]));
    const ids = [...idsOf(each), ...added]
      .flatMap((id) => [id, idText(normalizeForLock(id))])
      .map((id) => `${upstream}#${id}`);
    return args.length === 1 ? ids : [each.record, normalizeRecord(each.record), ...ids];
  });
  return [...new Set(subjects)];
}

/** Marks what `later`, a verified write, has replaced of an earlier write's evidence. */
export function supersede(
  earlier: Evidence[],
  laterReads: Evidence[],
  laterId: string,
  otherAccount = false,
): Superseded {
  let [touched, undone] = [false, false];
  // A row has one name, and a statement may have thousands of rows.
  const byRecord = new Map(laterReads.map((next) => [next.record, next]));
  const evidence = earlier.map((old): Evidence => {
    const named = old.ofRow ? [byRecord.get(old.record) ?? []].flat() : spelledAs(old, laterReads);
    const later = otherAccount ? named.filter((next) => continues(old, next)) : named;
    // What was never seen to land may land yet, so nothing has undone it.
    const landed = old.findings.every(({ kind }) => kind !== "missing_effect");
    const lasting = old.lasting.map((each) => {
      const fates = later.map((next) => fate(old, each, next));
      undone ||= landed && fates.includes("undone");
      if (!isLive(each) || fates.every((one) => one === undefined)) return each;
      touched = true;
      return extended(each, { supersededBy: laterId });
    });
    const findings = old.findings.map((finding) => {
      if (finding.mendedBy !== undefined) return finding;
      const replaced = lasting.some((each) => !isLive(each) && answers(each, finding));
      if (!replaced && !later.some((next) => rewrites(old, finding, next))) return finding;
      touched = true;
      return { ...finding, mendedBy: laterId };
    });
    return { ...old, lasting, findings };
  });
  const wouldDouble = evidence.some((each) => each.cumulative === true || addedItems(each).some(isLive));
  const findings = evidence.flatMap((each) => each.findings);
  const mended = findings.length > 0 && findings.every(({ mendedBy }) => mendedBy !== undefined);
  return { evidence, touched: touched || undone, overwritten: undone && !wouldDouble, mended };
}

/**
 * Whether `later` has set every field of a write that could not be read back, and some to another value. No read can
 * settle that write any more, and nothing rests on it.
 */
export function replacesUnread(earlier: Evidence[], later: Evidence[]): boolean {
  const setters = (old: Evidence): Evidence[] =>
    spelledAs(old, later).filter((next) => next.record === old.record && next.part === old.part);
  const isSetAnew = (old: Evidence): boolean => {
    const [fields, set] = [expectedFields(old), setters(old).flatMap(fieldsSetBy)];
    return (
      old.after === undefined && !old.cumulative && fields.length > 0 && fields.every((path) => covered(set, path))
    );
  };
  const differs = (old: Evidence): boolean =>
    setters(old).some(({ after }) => !matches(old.expected ?? null, after ?? null, old));
  return earlier.every(isSetAnew) && earlier.some(differs);
}

/** A fresh verification of one check, with what later writes had superseded or mended of the last one. */
export function keepMarks(old: Evidence, fresh: Evidence): Evidence {
  const name = (each: Postcondition): string => canonical(extended(each, { supersededBy: null }));
  return {
    ...fresh,
    lasting: fresh.lasting.map((each) => old.lasting.find((was) => !isLive(was) && name(was) === name(each)) ?? each),
    findings: fresh.findings.map((finding) => {
      const mendedBy = old.findings.find(({ path }) => path === finding.path)?.mendedBy;
      return mendedBy === undefined ? finding : { ...finding, mendedBy };
    }),
  };
}

function spelledAs(old: Evidence, later: Evidence[]): Evidence[] {
  return later.map((next) => (isRespelt(old, next) ? { ...next, record: old.record } : next));
}

/** `undone` if `next` is known to have put something else there on purpose; `superseded` if it only bears on it. */
function fate(old: Evidence, lasting: Postcondition, next: Evidence): "undone" | "superseded" | undefined {
  if (next.after === undefined) return undefined;
  if (deletes(old, next)) return lasting.kind === "gone" ? "superseded" : "undone";
  if (old.record !== next.record || old.part !== next.part) return fateElsewhere(old, lasting, next);
  const lapsed = lapse(lasting, next.after, old) !== undefined;
  switch (lasting.kind) {
    case "field":
      if (overlaps(expectedFields(next), lasting.path)) return lapsed ? "undone" : "superseded";
      return overlaps(next.changed, lasting.path) ? "superseded" : undefined;
    case "gone":
      return lapsed && (next.before ?? null) === null ? "undone" : undefined;
    case "item":
      if (!lapsed || findItem(lasting, next.before, old) === undefined) return undefined;
      // A write that meant to add did not mean to remove.
      return next.adding ? "superseded" : "undone";
  }
}

function fateElsewhere(old: Evidence, lasting: Postcondition, next: Evidence): "undone" | "superseded" | undefined {
  if (lasting.kind === "item" && next.after === null && isAddedItem(old, lasting, next, next.before)) {
    return old.expected !== undefined && matches(old.expected, next.before ?? null) ? "undone" : "superseded";
  }
  if (lasting.kind === "gone") {
    return addedItems(next).some((added) => isAddedItem(next, added, old, old.before)) ? "superseded" : undefined;
  }
  if (old.record !== next.record || next.changed.length === 0) return undefined;
  // Two parts of one record have no paths in common, so their values have to show that one lies within the other.
  if (locate(old.after, next.before) !== undefined && locate(old.after, next.after) === undefined) return "superseded";
  const within = lasting.kind === "field" ? locate(next.before, old.after) : undefined;
  return within !== undefined && lasting.kind === "field" && overlaps([within], lasting.path)
    ? "superseded"
    : undefined;
}

function deletes(old: Evidence, next: Evidence): boolean {
  const whole = next.part === "" || next.part === old.part;
  return old.record === next.record && whole && next.lasting.some(({ kind }) => kind === "gone");
}

/** Whether the finding says that this lasting part of the write is not as it should be. */
function answers(lasting: Postcondition, { kind, path }: Finding): boolean {
  return lasting.kind === "field" ? covers(lasting.path, path) : kind !== "extra_effect";
}

/** Whether `next` set the field of a finding outright. A further delta leaves the error in it. */
function rewrites(old: Evidence, finding: Finding, next: Evidence): boolean {
  if (deletes(old, next)) return true;
  const sameRecord = old.record === next.record && old.part === next.part;
  const sameItem =
    finding.kind === "wrong_value" && addedItems(old).some((added) => isAddedItem(old, added, next, next.before));
  return (sameRecord || sameItem) && covered(fieldsSetBy(next), finding.path);
}

function fieldsSetBy({ lasting }: Evidence): string[] {
  return lasting.flatMap((each) => (each.kind === "field" ? [each.path] : []));
}

function addedItems({ lasting }: Evidence): ItemPostcondition[] {
  return lasting.filter((each) => each.kind === "item");
}
