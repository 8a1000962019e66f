import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { matches } from "../compare.js";
import { field } from "../paths.js";
import { additions, snake } from "./locate.js";

const ID = /(^|_)(id|uuid|reference)$/;
/** These differ from one answer to the next, or are about the request. */
export const INCIDENTAL = /_at$|updated|modified|timestamp|version|etag|^(success|ok|message)$/;
const MIN_ECHOED = 4;
const STEM_LENGTH = 5;

/** What a write's reply says of the record that was read. */
export interface ReplyClaims {
  /** The fields that it says the record now has. */
  fields: JsonObject;
  /** It names a record that this one does not mention, so the write may have gone there. */
  isAboutAnother: boolean;
  /** It names a new record, which this one has begun to mention. */
  isNowMentioned: boolean;
  /** Whether a field surely speaks of the record, and not of the request, as `status: "sent"` may. */
  isFirm(name: string): boolean;
}

export function claimsOf(reply: Json, tool: string, before: Json | undefined, after: Json): ReplyClaims {
  const entries = Object.entries(isObject(reply) ? reply : {});
  const ids = entries.filter(([key, value]) => ID.test(snake(key)) && typeof value !== "object");
  const [held, added] = [additions(undefined, after), before === undefined ? [] : additions(before, after)];
  const isIn = (fields: [string, Json][], id: Json): boolean =>
    fields.some(([key, value]) => ID.test(key) && matches(id, value));
  const isOwn = ([key, id]: [string, Json]): boolean => matches(id, field(after, key) ?? field(after, "id") ?? null);
  const isAboutAnother = ids.some(([, id]) => !isIn(held, id));
  const stated = entries.filter(([key]) => !ID.test(snake(key)) && !INCIDENTAL.test(snake(key)));
  const fields = !isAboutAnother && ids.some(isOwn) ? Object.fromEntries(stated) : {};
  const isEcho = stated.filter(([key, value]) => matches(value, field(after, key) ?? null)).length >= MIN_ECHOED;
  const stems = snake(tool.slice(tool.indexOf(".") + 1))
    .split("_")
    .flatMap((word) => (word.length >= STEM_LENGTH ? word.slice(0, STEM_LENGTH) : []));
  return {
    fields,
    isAboutAnother,
    isNowMentioned: ids.some(([, id]) => isIn(added, id) && !isIn(additions(undefined, before ?? null), id)),
    // cancel_order answers that the status is "cancelled".
    isFirm(name) {
      const value = fields[name];
      return isEcho || (typeof value === "string" && stems.some((stem) => value.toLowerCase().includes(stem)));
    },
  };
}
