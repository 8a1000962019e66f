import type { Clock } from "../base/clock.js";
import { sleep } from "../base/clock.js";
import type { Store } from "./store.js";

/** Well inside a prober's own timeout, so that a stuck store is reported. */
const TIMEOUT_MS = 2000;
/** The routes that ask need no credential, so they cause at most one write in this time. */
const REUSE_MS = 250;

/** Returns a way to ask whether the store takes a write. A full disk or a read-only standby still answers reads. */
export function storeProbe(store: Store, clock: Clock): () => Promise<boolean> {
  let [probe, reuseUntilMs] = [Promise.resolve(true), -Infinity];
  return async () => {
    if (clock.now() >= reuseUntilMs) {
      reuseUntilMs = Infinity;
      probe = writeHeartbeat(store).finally(() => (reuseUntilMs = clock.now() + REUSE_MS));
    }
    const answered = new AbortController();
    const late = sleep(clock, TIMEOUT_MS, answered.signal).then(() => false);
    return Promise.race([probe, late]).finally(() => answered.abort());
  };
}

function writeHeartbeat(store: Store): Promise<boolean> {
  return store
    .write(({ db, now }) =>
      db
        .insertInto("heartbeat")
        .values({ id: 1, at: now })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ at: now }))
        .execute(),
    )
    .then(
      () => true,
      () => false,
    );
}
