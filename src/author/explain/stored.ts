import { UserError } from "../../base/problem.js";
import { buildRulebook, loadRulebook } from "../../config/load.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { getCall } from "../../store/queries.js";
import { findRulebook } from "../../store/rulebooks.js";
import type { Store } from "../../store/store.js";
import { listingsOf } from "../listings.js";
import { withConnections } from "../live.js";
import { sentCall, storedHistory, storedSituation } from "../stored-call.js";
import { evaluatorFor } from "./evaluator.js";
import type { Inquiry } from "./explain.js";

export interface StoredOptions {
  /** Evaluate it with the current files, not with those in force at the time. */
  current?: boolean | undefined;
  offline?: boolean | undefined;
}

/** A stored call with the facts that it was evaluated on. Nothing is looked up again. */
export async function storedInquiry(
  store: Store,
  settings: Settings,
  id: string,
  options: StoredOptions,
): Promise<Inquiry> {
  const asked = await getCall(store.db, id);
  if (!asked) throw new UserError(`There is no call ${id} in the store.`);
  // A repeat is never evaluated: it gets the answer of the first call.
  const call = (asked.repeatOf !== undefined && (await getCall(store.db, asked.repeatOf))) || asked;
  const rulebook = options.current ? loadRulebook(settings) : await rulebookOf(store, call.rulebook);
  const situation = await storedSituation(store, call);
  const history = await storedHistory(store, call, settings.bounds.history);
  // The store keeps no schemas, and they say what a left-out argument reads as.
  const listings = await withConnections(
    settings,
    (connections) => listingsOf(settings, rulebook, connections),
    ({ name }) => !options.offline && !rulebook.pins.has(name) && call.tool.startsWith(`${name}.`),
  );
  return {
    evaluator: evaluatorFor(settings, rulebook, listings),
    call: sentCall(call),
    situation: { ...situation, facts: [...situation.facts, history] },
    stored: { id: call.id, outcome: call.outcome, rules: call.rules, why: call.why, shadow: call.shadow === true },
  };
}

async function rulebookOf(store: Store, hash: string): Promise<Rulebook> {
  const sources = await findRulebook(store.db, hash);
  if (!sources)
    throw new UserError(
      "The store does not have the files that this call was evaluated with. Add --current to use today's.",
    );
  return buildRulebook(sources);
}
