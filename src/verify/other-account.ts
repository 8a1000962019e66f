import type { Call } from "../model/call.js";
import type { Evidence } from "../model/evidence.js";
import { userOf } from "../model/user.js";
import { isBookkeeping } from "./bookkeeping.js";
import { differences } from "./compare.js";
import { idOf } from "./items.js";
import { isLive, lapse } from "./postconditions.js";
import { parseRecord } from "./record-identity.js";

// Through two people's credentials, one lookup may read two records: `me()`, or `setting("theme")`.

export function isOtherAccount(one: Call, other: Call): boolean {
  return Boolean(one.ownCredential ?? other.ownCredential) && userOf(one).id !== userOf(other).id;
}

/** Whether `next`, read through another account, found the record as `old` left it. */
export function continues(old: Evidence, next: Evidence): boolean {
  // Checks that read in different ways are matched by their ids and values, never by a name.
  if (old.record !== next.record || old.part !== next.part) return true;
  const [left, found] = [old.after, next.before];
  if (left === undefined || found === undefined) return false;
  if (!Array.isArray(left) && takesNoArguments(old)) return differences(left, found).every(isBookkeeping);
  if (idOf(left, "id") !== idOf(found, "id")) return false;
  return old.lasting.filter(isLive).every((each) => lapse(each, found, old) === undefined);
}

/** Whether two accounts surely read one record under this name: it is asked for by an id, which both reads show. */
export function isSharedRecord(ours: Evidence, theirs: Evidence): boolean {
  const id = idOf(ours.before ?? null, "id");
  return !takesNoArguments(ours) && id !== undefined && id === idOf(theirs.before ?? null, "id");
}

/** Only the credential then says which record it is. */
export function takesNoArguments({ record, ofRow }: Evidence): boolean {
  return record !== undefined && !ofRow && parseRecord(record).args.length === 0;
}
