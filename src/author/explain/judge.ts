import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { OfflineJudge } from "../evaluate-offline.js";
import type { Listings } from "../listings.js";

export function judgeFor({ bounds }: Settings, rulebook: Rulebook, { listings }: Listings): OfflineJudge {
  return new OfflineJudge(rulebook, new Map(listings.map(({ name, tools }) => [name, tools])), bounds.steps);
}
