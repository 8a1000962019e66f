import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import type { Random } from "../base/random.js";
import type { Bounds } from "../config/settings.js";
import type { Credential } from "./provider.js";

export interface ConnectionDeps {
  clock: Clock;
  random: Random;
  log: Log;
  bounds: Bounds;
  secrets: string[];
  /** For one user's session with an MCP server. */
  credential?: Credential | undefined;
  /** To be told each token before it is sent, so that it is masked in all that the upstream says. */
  onToken?: (token: string) => void;
}
