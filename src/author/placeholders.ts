import { existsSync } from "node:fs";
import { systemRandom } from "../base/random.js";
import { Document } from "../config/document.js";
import { loadSettings } from "../config/load.js";
import type { Path } from "../config/schema-issues.js";
import type { Settings } from "../config/settings.js";
import { readSource } from "../config/source.js";

// A command that calls no upstream and no channel should not need their secrets: it may run in CI, or as an approver.
// So a variable that is unset, and that the command never uses, gets a placeholder of the right form.

const VARIABLE_WITH_NO_DEFAULT = /\$\{([A-Za-z_]\w*)\}/g;
const URL_KEY = /url$|^(http|webhook|issuer|allowed_origins)$/;
const UNUSED_KEYS = ["token_url", "webhook", "secret", "token", "signing_secret", "client_secret"];

/** `unsetKeys` are the variables of the identities whose keys cannot be checked. */
type Loaded = { settings: Settings; unsetKeys: string[] };

/** For a command that connects to nothing. */
export function loadSettingsOffline(file: string): Settings {
  return load(file, () => true).settings;
}

/** For a command that works on the store. */
export function loadStoreSettings(file: string): Loaded {
  return load(file, (path) => {
    if (path[0] === "identities") return path[2] !== "roles";
    return path[0] === "upstreams" ? !["adapter", "timeout"].includes(keyOf(path)) : UNUSED_KEYS.includes(keyOf(path));
  });
}

function load(file: string, isUnused: (path: Path) => boolean): Loaded {
  const placeholders = new Map<string, string | undefined>();
  const unsetKeys: string[] = [];
  const note = (text: string, path: Path): string => {
    for (const { 1: name = "", index } of text.matchAll(VARIABLE_WITH_NO_DEFAULT)) {
      const isNeeded = placeholders.has(name) && placeholders.get(name) === undefined;
      if (process.env[name] !== undefined || isNeeded) continue;
      placeholders.set(name, isUnused(path) ? placeholder(keyOf(path), index === 0) : undefined);
      if (path[0] === "identities") unsetKeys.push(name);
    }
    return text;
  };
  if (existsSync(file)) new Document(readSource(file)).mapText(note);
  return { settings: loadSettings(file, { ...process.env, ...Object.fromEntries(placeholders) }), unsetKeys };
}

function placeholder(key: string, startsText: boolean): string {
  const isDatabase = key === "store" || key === "sql";
  // Further on in an address, it may be the host or the port.
  if (isDatabase || URL_KEY.test(key)) return startsText ? `${isDatabase ? "postgres" : "https"}://unset.invalid` : "1";
  // As long as a SHA-256, and no key that anyone can present.
  return systemRandom.hex() + systemRandom.hex();
}

function keyOf(path: Path): string {
  return String(path.findLast((step) => typeof step === "string"));
}
