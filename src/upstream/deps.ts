import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import type { Random } from "../base/random.js";
import type { Bounds } from "../config/settings.js";

export interface ConnectionDeps {
  clock: Clock;
  random: Random;
  log: Log;
  bounds: Bounds;
  secrets: string[];
  /** To be told each token before it is sent, so that it is masked in all that the upstream says. */
  onToken?: (token: string) => void;
}
