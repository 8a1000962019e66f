import { canonical, type Json, type JsonObject, sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import { actorKey } from "../../model/user.js";
import type { Fingerprints } from "../../store/calls.js";
import { isLockedName } from "../../verify/locks.js";
import { normalizeForRepeat } from "../../verify/spelling.js";
import type { FactDeps } from "./loader.js";

type KeyDeps = Pick<FactDeps, "store" | "settings">;

export function digestFor(call: Call, ...parts: Json[]): string {
  return sha256(canonical([call.isolationKey, ...parts]));
}

/** What makes another call the same as this one, and what it locks. `records` are its `lockKeys`. */
export function keysOf(deps: KeyDeps, call: Call, records: string[]): { fingerprint: string; locks: string[] } {
  const fingerprint = fingerprintOf(deps, call, sentArguments(call, records), call.secrets !== undefined);
  const locks = records.map((record) => digestFor(call, record));
  // With no record to lock, an unsettled write still keeps out its twin under another idempotency key.
  return { fingerprint, locks: locks.length > 0 || call.idempotent || call.effect === "read" ? locks : [fingerprint] };
}

/** Every fingerprint that an identical call may be stored under. Never stored: one may be a plain hash of a secret. */
export function matchingFingerprints(deps: KeyDeps, call: Call): Fingerprints {
  const secret = call.secrets !== undefined;
  // Stores of format 1 have the arguments as they were spelt.
  const fingerprints: Fingerprints = [call.fingerprint ?? "", fingerprintOf(deps, call, call.args, secret)];
  if (deps.settings.secretKey === undefined) return fingerprints;
  // The adapter's `secret_args` may have changed since.
  const toggled = fingerprintOf(deps, call, sentArguments(call, []), !secret);
  return [...fingerprints, toggled, ...underEarlierKeys(deps, call)];
}

/** Which texts named its records is not known here, so this has the spellings for none of them and for all. */
function underEarlierKeys({ store }: KeyDeps, call: Call): string[] {
  const sent = sentArguments(call, []);
  const spellings = new Set([call.args, sent, normalizeForRepeat(sent, () => true)].map((args) => canonical(args)));
  return [...spellings]
    .flatMap((text) => store.vault.digests(text).slice(1))
    .map((digest) => digestFor(call, actorKey(call), call.tool, digest));
}

/** Without the arguments that the adapter fixes, which an edit may change. */
function sentArguments({ args, fixed }: Call, records: string[]): JsonObject {
  const sent = Object.fromEntries(Object.entries(args).filter(([name]) => !fixed?.includes(name)));
  return normalizeForRepeat(sent, (text) => isLockedName(records, text));
}

function fingerprintOf({ store }: KeyDeps, call: Call, args: JsonObject, secret: boolean): string {
  return digestFor(call, actorKey(call), call.tool, secret ? store.vault.digest(canonical(args)) : args);
}
