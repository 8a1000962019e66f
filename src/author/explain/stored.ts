import { UserError } from "../../base/problem.js";
import { buildRulebook, loadRulebook } from "../../config/load.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { messageTexts } from "../../guard/facts/message-references.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { hiddenInRun } from "../../store/message-redaction.js";
import { getCall, getRun } from "../../store/queries.js";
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
  // The store keeps no schemas, and they say what a left-out argument reads as.
  const listings = await withConnections(
    settings,
    (connections) => listingsOf(settings, rulebook, connections),
    ({ name }) => !options.offline && !rulebook.pins.has(name) && call.tool.startsWith(`${name}.`),
  );
  const evaluator = evaluatorFor(settings, rulebook, listings);
  const run = (await getRun(store.db, call.run)) ?? { id: call.run };
  const { redactor, secrets } = await hiddenInRun(store, run, {
    access: evaluator.access(call.agent),
    rulebook,
    secrets: [],
  });
  // The key is needed for the messages, and no secret argument may come out with them.
  const history = maskSecrets(await storedHistory(store, call, settings.bounds.history), secrets);
  return {
    evaluator,
    ...(messageTexts(history.messages).length > 0 && { hiddenInMessages: redactor }),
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
