import { canonical, type Json, sha256 } from "../../base/json.js";
import type { Settings } from "../../config/settings.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { pinnedPart } from "../../policy/drift.js";
import { maskSecrets } from "../../redaction/secrets.js";

/** Settings that do not say which system is reached. `cwd` differs between replicas. */
const NOT_THE_ADDRESS = new Set([
  "adapterPath",
  "timeoutMs",
  "prefix",
  "sampling",
  "cwd",
  "transport",
  "maxRows",
  "maxChanges",
  "maxBytes",
]);

/** A digest of the server and the tool that an approval is for. Rotating a credential leaves it as it is. */
export function targetOf({ upstreams, secrets }: Settings, { upstream, definition }: CatalogTool): string {
  const address = Object.entries(upstreams.get(upstream) ?? {}).filter(([name]) => !NOT_THE_ADDRESS.has(name));
  const plain = JSON.parse(JSON.stringify(Object.fromEntries(address))) as Json;
  return sha256(canonical([maskSecrets(plain, secrets), pinnedPart(definition)]));
}
