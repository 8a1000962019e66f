import { type Clock, sleep } from "../base/clock.js";
import type { Store } from "./store.js";

/** Well inside a prober's own timeout, so that a stuck store is reported. */
const TIMEOUT_MS = 2000;

/** Returns a way to ask whether the store takes a write. A full disk or a read-only standby still answers reads. */
export function storeProbe(store: Store, clock: Clock): () => Promise<boolean> {
  // The routes that ask need no credential, so those that ask together share one write.
  let probe: Promise<boolean> | undefined;
  return async () => {
    probe ??= writeHeartbeat(store).finally(() => (probe = undefined));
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
