import { lapsedRules, overspending, unapproved } from "./approvals.js";
import { doubleWrites, overtakings } from "./doubles.js";
import type { Breach, History } from "./history.js";
import { rememberedSuccesses, unmarkedRepeats } from "./memory.js";
import { looseEnds, lostRecords } from "./records.js";
import { falseVerdicts } from "./runs.js";
import { falseAcceptances, falseFailures, falseSuccesses, missedReverts } from "./success.js";
import { unheardAnswers } from "./unheard.js";

const CHECKS = [
  falseSuccesses,
  falseAcceptances,
  rememberedSuccesses,
  unmarkedRepeats,
  doubleWrites,
  unheardAnswers,
  overtakings,
  unapproved,
  lapsedRules,
  overspending,
  falseVerdicts,
  falseFailures,
  lostRecords,
  missedReverts,
  looseEnds,
];

/** Holds the bank's ledger against the promises. It shares no logic with the proxy. */
export function check(history: History): Breach[] {
  const breaches = CHECKS.flatMap((each) => [...each(history)]);
  return [...new Map(breaches.map((breach) => [`${breach.what} ${breach.assuming}`, breach])).values()];
}
