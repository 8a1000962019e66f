import { LRUCache } from "lru-cache";
import type { ToolDefinition } from "../../base/mcp.js";
import { buildRulebook } from "../../config/load.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { type Access, accessFor } from "../../policy/access.js";
import { buildCatalog, type Catalog } from "../../policy/catalog.js";
import { findRulebook, keepRulebook } from "../../store/rulebooks.js";
import type { Store } from "../../store/store.js";
import { hasTools } from "../../upstream/provider.js";
import type { Upstreams } from "../../upstream/upstreams.js";
import type { Caller } from "../request.js";

/** The files in force and the tools that they govern. The two change together, between one call's start and the next. */
export class ToolRegistry {
  catalog: Catalog;
  private readonly earlier = new LRUCache<string, Rulebook>({ max: 8 });

  constructor(
    public rulebook: Rulebook,
    private readonly settings: Settings,
    private readonly upstreams: Upstreams,
    private readonly store: Store,
  ) {
    this.catalog = this.catalogUnder(rulebook);
  }

  access({ agent, run }: Caller): Access {
    return accessFor(this.rulebook, this.catalog, agent, run?.terms.allow);
  }

  catalogUnder(rulebook: Rulebook): Catalog {
    const listed: { name: string; prefix: string; tools: readonly ToolDefinition[] }[] = [];
    for (const { name, connection } of this.upstreams.values()) {
      const settings = this.settings.upstreams.get(name);
      if (!hasTools(connection) || !settings) continue;
      listed.push({ name, prefix: "prefix" in settings ? settings.prefix : "", tools: connection.tools() });
    }
    return buildCatalog(rulebook, listed);
  }

  /** Files govern no call until they are in the store, where recovery and rechecks find them. */
  async adopt(rulebook: Rulebook): Promise<void> {
    const { hash, sources } = rulebook;
    const files = [...Object.values(sources.adapters), ...sources.policies, sources.lock].flatMap(
      (file) => file?.path ?? [],
    );
    await this.store.write(async (tx) => {
      await keepRulebook(tx, hash, sources);
      tx.audit("files.loaded", { rulebook: hash, files, mode: this.settings.mode });
    });
    this.earlier.set(this.rulebook.hash, this.rulebook);
    this.rulebook = rulebook;
    this.refresh();
  }

  refresh(): void {
    this.catalog = this.catalogUnder(this.rulebook);
  }

  /** The files that a stored call was evaluated under. */
  async rulebookOf(hash: string): Promise<Rulebook> {
    const known = hash === this.rulebook.hash ? this.rulebook : this.earlier.get(hash);
    if (known) return known;
    const sources = await findRulebook(this.store.db, hash);
    if (!sources) throw new Error(`the files with hash ${hash} are not in the store`);
    const rulebook = buildRulebook(sources);
    this.earlier.set(hash, rulebook);
    return rulebook;
  }
}
