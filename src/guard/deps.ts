import type { KeyedQueue } from "../base/keyed-queue.js";
import type { Log } from "../base/log.js";
import type { UserUpstreams } from "../upstream/users/user-upstreams.js";
import type { FactDeps } from "./facts/loader.js";
import type { LockUpdater } from "./facts/lock-updater.js";
import type { ToolRegistry } from "./facts/registry.js";
import type { Admission } from "./lifecycle/admission.js";
import type { LifecycleDeps } from "./lifecycle/deps.js";
import type { Leases } from "./lifecycle/leases.js";
import type { CallWaiters } from "./lifecycle/waiters.js";

/** Everything that the life of a call touches outside itself. */
export interface GuardDeps extends LifecycleDeps, FactDeps {
  log: Log;
  upstreams: UserUpstreams;
  registry: ToolRegistry;
  leases: Leases;
  /** Lines up the writes that want one lock, so that they get it in order and only the first asks the store. */
  lockQueue: KeyedQueue;
  lockUpdater: LockUpdater;
  admission: Admission;
  waiters: CallWaiters;
  /** Aborts when the process begins to shut down. */
  stopping: AbortSignal;
}
