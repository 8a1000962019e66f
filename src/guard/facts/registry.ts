import { LRUCache } from "lru-cache";
import type { ToolDefinition } from "../../base/mcp.js";
import { buildRulebook } from "../../config/load.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import type { Call } from "../../model/call.js";
import { type Actor, userOf } from "../../model/user.js";
import { type Access, accessFor } from "../../policy/access.js";
import { buildCatalog, type Catalog, type CatalogTool } from "../../policy/catalog.js";
import { findRulebook, keepRulebook } from "../../store/rulebooks.js";
import type { Store } from "../../store/store.js";
import { hasTools } from "../../upstream/provider.js";
import type { UserUpstreams } from "../../upstream/users/user-upstreams.js";
import type { Caller } from "../request.js";
import { OwnCatalogs } from "./own-catalogs.js";

/** The files in force and the tools that they govern. The two change together, between one call's start and the next. */
export class ToolRegistry {
  /** An MCP server with `user_auth` is in it with its pinned tools, if it has any. */
  catalog: Catalog;
  readonly ownCatalogs = new OwnCatalogs();
  private readonly earlier = new LRUCache<string, Rulebook>({ max: 8 });

  constructor(
    public rulebook: Rulebook,
    private readonly settings: Settings,
    private readonly upstreams: UserUpstreams,
    private readonly store: Store,
  ) {
    this.catalog = this.catalogUnder(rulebook);
  }

  access(caller: Caller): Access {
    return accessFor(this.rulebook, this.catalogFor(caller), caller.agent, caller.run?.terms.allow);
  }

  /** With the tools that this user's own sessions have listed. */
  catalogFor(actor: Actor): Catalog {
    const { upstreams, rulebook } = this;
    if (upstreams.perUser.length === 0) return this.catalog;
    const user = userOf(actor).id;
    const lists = upstreams.perUser.map(({ name }) => upstreams.toolsOf(name, user));
    return lists.some(Boolean) ? this.ownCatalogs.get(lists, () => this.catalogUnder(rulebook, user)) : this.catalog;
  }

  /** A stored call's tool, for which its user's session may have to be opened. */
  async toolOf(call: Call): Promise<CatalogTool | undefined> {
    await this.upstreams.ready(call.tool.slice(0, call.tool.indexOf(".")), userOf(call).id);
    return this.catalogFor(call).byId.get(call.tool);
  }

  catalogUnder(rulebook: Rulebook, user?: string): Catalog {
    const listed: { name: string; prefix: string; tools: readonly ToolDefinition[] }[] = [];
    for (const [name, settings] of this.settings.upstreams) {
      const connection = this.upstreams.get(name)?.connection;
      const own = user === undefined ? undefined : this.upstreams.toolsOf(name, user);
      const tools = connection ? hasTools(connection) && connection.tools() : (own ?? rulebook.pins.get(name) ?? []);
      if (tools) listed.push({ name, prefix: "prefix" in settings ? settings.prefix : "", tools });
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
    this.ownCatalogs.clear();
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
