import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import type { Random } from "../base/random.js";
import type { Settings } from "../config/settings.js";
import type { Announcer } from "../notifications/announcer.js";
import type { Store } from "../store/store.js";
import type { Lookups } from "../upstream/lookups.js";
import type { Upstream } from "../upstream/upstream.js";
import type { ToolRegistry } from "./facts/registry.js";
import type { Recorder } from "./lifecycle/batch.js";
import type { Leases } from "./lifecycle/leases.js";
import type { Turns, Wakeups } from "./waiting.js";

/** Enough to decide a hold or resolve an incident. */
export interface Ledger {
  store: Store;
  announcer: Announcer;
}

/** Everything that the life of a call touches outside itself. */
export interface GuardDeps extends Ledger {
  settings: Settings;
  clock: Clock;
  random: Random;
  log: Log;
  upstreams: ReadonlyMap<string, Upstream>;
  lookups: Lookups;
  registry: ToolRegistry;
  leases: Leases;
  recorder: Recorder;
  turns: Turns;
  wakeups: Wakeups;
  /** Aborts when the process begins to shut down. */
  stopping: AbortSignal;
}
