import { canonical, sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import { actorKey } from "../../model/user.js";

/** Whether its agent, by sending it twice, would have it take effect twice. */
export function canDouble({ effect, idempotent, undoOf }: Call): boolean {
  return effect !== "read" && !idempotent && undoOf === undefined;
}

/** What a reworded retry shares with a call: agent, tool and record. With no record to name, agent and tool alone. */
export function lostAnswerKeys({ isolationKey, agent, user, tool, locks, fingerprint }: Call): string[] {
  const records = locks.filter((lock) => lock !== fingerprint);
  return (records.length > 0 ? records : [""]).map((record) =>
    sha256(canonical([isolationKey, actorKey({ agent, user }), tool, record])),
  );
}

/** Where a call finds the refused writes that it may be a rewording of. */
export function refusalKeys(call: Call): string[] {
  return canDouble(call) && !call.rehearsal ? lostAnswerKeys(call).map((key) => `refused:${key}`) : [];
}

/** Locks under other files cannot be compared with this call's, so there any lost answer of its agent and tool counts. */
export function rulebookKey({ isolationKey, agent, user, tool, rulebook }: Call): { prefix: string; key: string } {
  const prefix = `${sha256(canonical([isolationKey, actorKey({ agent, user }), tool]))}:`;
  return { prefix, key: prefix + rulebook };
}
