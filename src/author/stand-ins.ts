import { existsSync } from "node:fs";
import { sha256 } from "../base/json.js";
import { loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { readSource } from "../config/source.js";

/** A variable with no default, and the key of the setting if it starts the value. */
const REFERENCE = /(?:(\w+)["']?:\s*["']?)?\$\{(\w+)\}/g;

/**
 * Settings for a command that connects to nothing, and may run in CI where keys and addresses are not set. A variable
 * that is unset gets a stand-in of the right form.
 */
export function loadSettingsOffline(file: string): Settings {
  const text = existsSync(file) ? readSource(file).text : "";
  const standIns = [...text.matchAll(REFERENCE)].map(([, key = "", name = ""]) => [name, standIn(key, name)]);
  return loadSettings(file, { ...Object.fromEntries(standIns), ...process.env });
}

function standIn(key: string, name: string): string {
  if (key === "store" || key === "sql") return "postgres://unset.invalid/unset";
  // A digest is long enough for a key, and no two identities share one.
  return /url$|^(http|webhook|issuer|allowed_origins)$/.test(key) ? "https://unset.invalid" : sha256(name);
}
