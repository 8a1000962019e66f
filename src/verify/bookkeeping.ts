import type { Difference } from "./compare.js";

// Names are compared in lower case, without punctuation.
const STAMP =
  /^(?:(?:last|date|time|sys|system)*(?:updated?|modified|modification|changed|edited|activity)(?:at|on|by|date|time|stamp|ts|utc|gmt|unix|ms)*|mtime|ctime|lastmod|systemmodstamp|writedate|(?:odata)?etag|rev|(?:resource|row|lock)version)$/;
/** These can also be a product's own data, so they count only if they went up as a counter does. */
const COUNTER = /^(?:v|version|revision|generation|seqno|sysmodcount)$/;

/** Whether a change is one that a system makes on every write, such as to `updated_at`. */
export function isBookkeeping({ path, before, after }: Difference): boolean {
  const name = (path.split(".").at(-1) ?? "").toLowerCase().replaceAll(/[^a-z]/g, "");
  if (STAMP.test(name)) return after !== undefined && after !== null && typeof after !== "boolean";
  return COUNTER.test(name) && Number.isInteger(before) && after === Number(before) + 1;
}
