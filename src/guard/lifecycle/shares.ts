import { sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Charge } from "../../policy/rules.js";
import { ceilingOf } from "../../policy/verdict.js";
import { spent } from "../../store/spends.js";
import type { Tx } from "../../store/transaction.js";
import type { Share } from "./effects.js";

/** The key under which a limit's use is stored. */
export function shareKey({ isolationKey }: Call, key: string): string {
  return sha256(`${isolationKey} ${key}`);
}

/** How much of each charge's limit is used, by its key. No other call takes the room that this shows. */
export async function usageOf(tx: Tx, call: Call, charges: readonly Charge[]): Promise<Record<string, number>> {
  const budgets = charges.map((each) => ({
    key: shareKey(call, each.key),
    windowMs: each.windowMs,
    ceiling: ceilingOf(each),
  }));
  const totals = await spent(tx, call.id, budgets);
  return Object.fromEntries(charges.map(({ key }, index) => [key, totals[index] ?? 0]));
}

export function sharesOf(call: Call, charges: readonly Share[]): Share[] {
  return charges.map(({ key, amount }) => ({ key: shareKey(call, key), amount }));
}
