import { sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Share } from "./effects.js";

/** The key under which a limit's use is stored. */
export function shareKey({ isolationKey }: Call, key: string): string {
  return sha256(`${isolationKey} ${key}`);
}

export function sharesOf(call: Call, charges: readonly Share[]): Share[] {
  return charges.map(({ key, amount }) => ({ key: shareKey(call, key), amount }));
}
