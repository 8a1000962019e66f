import { systemClock as clock } from "../base/clock.js";
import { silentLog as log } from "../base/log.js";
import { systemRandom as random } from "../base/random.js";
import type { Settings } from "../config/settings.js";
import { openStore } from "../store/store.js";
import type { Connection } from "../upstream/connection.js";
import { Upstream } from "../upstream/upstream.js";
import { UserUpstreams } from "../upstream/users/user-upstreams.js";

/** The users' connections, for a command. It creates the store if there is none. `apis` are the HTTP upstreams to reach. */
export async function withUsers<T>(
  settings: Settings,
  use: (upstreams: UserUpstreams) => Promise<T>,
  apis: readonly Connection[] = [],
): Promise<T> {
  const { secretKey, secrets, bounds, deadlineMs } = settings;
  const store = await openStore(settings.store, { clock, secretKey, secrets });
  const deps = { clock, random, secrets, timeoutMs: deadlineMs, maxSteps: bounds.steps };
  const shared = new Map(apis.map((api) => [api.name, new Upstream(api, deps)]));
  const upstreams = new UserUpstreams(shared, { settings, store, clock, random, log });
  try {
    return await use(upstreams);
  } finally {
    await upstreams.close();
    await store.close();
  }
}
