import type { Json } from "../base/json.js";
import { cut } from "../base/visible.js";
import type { Finding } from "../model/receipt.js";

const MAX_VALUE_LENGTH = 300;

/** A finding as one sentence. */
export function describeFinding({ kind, record, path, expected, actual, message }: Finding): string {
  const show = (value: Json): string => cut(JSON.stringify(value), MAX_VALUE_LENGTH);
  const subject = record ?? "The record";
  const place = path ? `${path} of ${record ?? "the record"}` : subject;
  if (kind === "extra_effect" && message === undefined) {
    const values = actual === undefined ? "" : ` from ${show(expected ?? null)} to ${show(actual)}`;
    return `${place} changed${values}, which was not asked for.`;
  }
  const unchanged = kind === "missing_effect" ? `${subject} is as it was before: ` : undefined;
  if (message !== undefined) return `${unchanged ?? `${place}: `}${message.replace(/\.?$/, ".")}`;
  const wanted = expected === undefined ? "as it should be" : show(expected);
  const what = unchanged ? `${unchanged}${path ? `its ${path}` : "it"}` : place;
  return `${what} is ${actual === undefined ? "" : `${show(actual)}, `}not ${wanted}.`;
}
