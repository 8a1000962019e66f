import { sha256 } from "../base/json.js";
import type { Tables } from "./schema.js";

/** The `prev` hash of the first entry. */
export const GENESIS = "0".repeat(64);

/** `data` is hashed as the text that is stored, so verifying never depends on how JSON is written. */
export function entryHash({ prev, seq, at, type, data }: Omit<Tables["audit"], "hash">): string {
  return sha256(`${prev}\n${seq}\n${at}\n${type}\n${data}`);
}
