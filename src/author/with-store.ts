import { existsSync } from "node:fs";
import { systemClock } from "../base/clock.js";
import { UserError } from "../base/problem.js";
import type { Settings } from "../config/settings.js";
import { openStore, type Store } from "../store/store.js";

/** Opens a store that exists already. Without a `secretKey`, no secret argument can come out of it. */
export async function withStore<T>(
  {
    store: location,
    secretKey,
    secrets = [],
  }: Pick<Settings, "store"> & { secrets?: readonly string[]; secretKey?: Settings["secretKey"] },
  use: (store: Store) => Promise<T>,
): Promise<T> {
  if (location.kind === "sqlite" && !existsSync(location.path)) {
    throw new UserError(`There is no store at ${location.path}. The proxy creates it when it first starts.`);
  }
  const store = await openStore(location, { clock: systemClock, secretKey, secrets });
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}
