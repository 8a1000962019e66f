import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { OfflineEvaluator } from "../evaluate-offline.js";
import type { Listings } from "../listings.js";

export function evaluatorFor({ bounds }: Settings, rulebook: Rulebook, { listings }: Listings): OfflineEvaluator {
  return new OfflineEvaluator(rulebook, new Map(listings.map(({ name, tools }) => [name, tools])), bounds.steps);
}
