import { type Clock, systemClock } from "../base/clock.js";
import { KeyedQueue } from "../base/keyed-queue.js";
import type { Log } from "../base/log.js";
import { UserError } from "../base/problem.js";
import { type Random, systemRandom } from "../base/random.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Settings } from "../config/settings.js";
import { Outbox } from "../notifications/outbox.js";
import { loadDigestKeys } from "../store/key-rotation.js";
import { openStore } from "../store/store.js";
import { connect } from "../upstream/connect.js";
import type { Connection } from "../upstream/connection.js";
import { Lookups } from "../upstream/lookups.js";
import { Upstream } from "../upstream/upstream.js";
import { isPerUser } from "../upstream/users/grant.js";
import { UserUpstreams } from "../upstream/users/user-upstreams.js";
import { LockUpdater } from "./facts/lock-updater.js";
import { ToolRegistry } from "./facts/registry.js";
import { type CallOptions, Guard } from "./guard.js";
import { Admission } from "./lifecycle/admission.js";
import { CallBatch } from "./lifecycle/batch.js";
import { Leases } from "./lifecycle/leases.js";
import { CallWaiters } from "./lifecycle/waiters.js";

export interface GuardOptions extends CallOptions {
  log: Log;
  clock?: Clock;
  random?: Random;
  /** Stands between the guard and each upstream, to inject faults or to trace. */
  wrap?: (connection: Connection) => Connection;
}

/** Opens the store and puts the parts together. Nothing is started. */
export async function openGuard(settings: Settings, rulebook: Rulebook, options: GuardOptions): Promise<Guard> {
  const { log, clock = systemClock, random = systemRandom, wrap } = options;
  const { bounds, secrets, secretKey } = settings;
  const shared = new Map<string, Upstream>();
  for (const [name, each] of settings.upstreams) {
    if (isPerUser(each) && secretKey === undefined)
      throw new UserError(`secret_key_file does not exist. \`readback connect ${name}\` creates it.`);
    if (isPerUser(each) && each.kind === "remote") continue;
    const connection = await connect(each, { clock, random, log, bounds, secrets });
    const { timeoutMs } = each;
    shared.set(
      name,
      new Upstream(wrap?.(connection) ?? connection, { clock, random, timeoutMs, secrets, maxSteps: bounds.steps }),
    );
  }
  const store = await openStore(settings.store, { clock, secretKey, secrets });
  await loadDigestKeys(store, log);
  const upstreams = new UserUpstreams(shared, { settings, store, clock, random, log, wrap });
  const outbox = new Outbox({ store, settings, clock, random, log });
  const parts = {
    settings,
    store,
    clock,
    random,
    log,
    upstreams,
    announcer: outbox,
    lookups: new Lookups(upstreams, { clock, bounds, log }),
    registry: new ToolRegistry(rulebook, settings, upstreams, store),
    leases: new Leases(store, clock, log),
    batch: new CallBatch(store, clock, log),
    lockQueue: new KeyedQueue(),
    lockUpdater: new LockUpdater(),
    admission: new Admission(clock, settings.deadlineMs),
    waiters: new CallWaiters(clock),
  };
  return new Guard(parts, outbox, options);
}
