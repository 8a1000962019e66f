import type { Call } from "../../model/call.js";
import { entryFor } from "../../policy/entry.js";
import { findCall } from "../../store/calls.js";
import { addLocks, lockHolders } from "../../store/locks.js";
import { lockKeys } from "../../verify/locks.js";
import { keysOf } from "./call-keys.js";
import type { FactDeps } from "./loader.js";
import type { ToolRegistry } from "./registry.js";
import { factsForStoredCall } from "./stored-call.js";

const SWEEP_EVERY_MS = 1000;
const RETRY_LOOKUP_MS = 30_000;

type Deps = FactDeps & { registry: ToolRegistry };

/**
 * Lock keys come from the adapter, so an edit can give a record a new key. This gives the writes that hold locks
 * today's keys as well, so that they still keep others out.
 */
export class LockUpdater {
  private catalog: ToolRegistry["catalog"] | undefined;
  private firstPass: Promise<void> = Promise.resolve();
  /** When each holder is next looked at: never, once it has all its keys. */
  private dueAt = new Map<string, number>();
  private sweptAt = 0;

  /** Writes wait for this before they take a lock. It reads the store only once after each change of files or tools. */
  ready(deps: Deps): Promise<void> {
    if (this.catalog === deps.registry.catalog) return this.firstPass;
    this.catalog = deps.registry.catalog;
    this.dueAt = new Map();
    return (this.firstPass = this.update(deps).catch((error: unknown) => {
      this.catalog = undefined;
      throw error;
    }));
  }

  /** For the writes of a process that has other files, and for a key that two holders now share. */
  async sweep(deps: Deps): Promise<void> {
    if (deps.clock.now() < this.sweptAt + SWEEP_EVERY_MS) return;
    this.sweptAt = deps.clock.now();
    await (this.catalog === deps.registry.catalog ? this.update(deps, deps.registry.rulebook.hash) : this.ready(deps));
  }

  /** New holders that were evaluated under the rulebook `current` have its keys already. */
  private async update(deps: Deps, current?: string): Promise<void> {
    const { store, clock } = deps;
    const { dueAt } = this;
    const holders = new Set(await lockHolders(store.db));
    for (const id of dueAt.keys()) if (!holders.has(id)) dueAt.delete(id);
    const due = [...holders].filter((id) => (dueAt.get(id) ?? 0) <= clock.now());
    await Promise.all(
      due.map(async (id) => {
        const call = await findCall(store, id);
        const upToDate = !call || (call.rulebook === current && !dueAt.has(id));
        const missing = upToDate ? [] : await missingLocks(deps, call);
        if (missing === undefined) return void dueAt.set(id, clock.now() + RETRY_LOOKUP_MS);
        const done = missing.length === 0 || (await store.write((tx) => addLocks(tx, id, missing)));
        dueAt.set(id, done ? Infinity : 0);
      }),
    );
  }
}

/** The keys that today's adapter gives this call and that it does not have; undefined if they cannot be evaluated. */
export async function missingLocks(deps: Deps, call: Call): Promise<string[] | undefined> {
  const { rulebook, catalog } = deps.registry;
  const dot = call.tool.indexOf(".");
  const adapter = rulebook.adapters.get(call.tool.slice(0, dot));
  if (!adapter) return [];
  const tool = catalog.byId.get(call.tool) ?? { adapter, entries: adapter.tools.get(call.tool.slice(dot + 1)) ?? [] };
  const facts = await factsForStoredCall(deps, call, rulebook, "lookup");
  const records = await facts.evaluate((context) => {
    const chosen = entryFor(tool, context);
    return "error" in chosen ? chosen : lockKeys(chosen.value.entry, adapter.names, context);
  });
  if ("error" in records) return undefined;
  return keysOf(deps, call, records.value).locks.filter((key) => !call.locks.includes(key));
}
