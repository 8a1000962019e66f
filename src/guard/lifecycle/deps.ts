import type { Random } from "../../base/random.js";
import type { Announcer } from "../../notifications/announcer.js";
import type { Store } from "../../store/store.js";

/** Enough to store a transition, and so to vote on a hold or resolve an incident. */
export interface LifecycleDeps {
  store: Store;
  announcer: Announcer;
  random: Random;
}
