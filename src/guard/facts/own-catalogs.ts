import { LRUCache } from "lru-cache";
import { sha256 } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Catalog } from "../../policy/catalog.js";

type Tools = readonly ToolDefinition[];

const MAX_CATALOGS = 256;
const digests = new WeakMap<Tools, string>();

/** The catalogs of users whose servers list tools to them alone. Users with the very same lists share one. */
export class OwnCatalogs {
  /** Hears of each new one, since its problems and drift are not those of the shared catalog. */
  onBuilt: (catalog: Catalog) => void = () => undefined;
  private readonly built = new LRUCache<string, Catalog>({ max: MAX_CATALOGS });

  get(lists: readonly (Tools | undefined)[], build: () => Catalog): Catalog {
    const key = lists.map((tools) => tools && digestOf(tools)).join();
    const known = this.built.get(key);
    if (known) return known;
    const catalog = build();
    this.built.set(key, catalog);
    this.onBuilt(catalog);
    return catalog;
  }

  clear(): void {
    this.built.clear();
  }
}

function digestOf(tools: Tools): string {
  const digest = digests.get(tools) ?? sha256(JSON.stringify(tools));
  digests.set(tools, digest);
  return digest;
}
