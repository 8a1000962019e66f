import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { Document } from "../config/document.js";
import { loadSettings } from "../config/load.js";
import type { Path } from "../config/schema-issues.js";
import type { Settings } from "../config/settings.js";
import { readSource } from "../config/source.js";

const VARIABLE_WITH_NO_DEFAULT = /\$\{([A-Za-z_]\w*)\}/g;
const URL_KEYS = ["url", "http", "token_url", "webhook"];
const SECRET_KEYS = ["secret", "token", "signing_secret", "client_secret"];

/** A value that will pass for the real one, where work on the store never uses it; undefined where it may. */
function standIn(path: Path, startsText: boolean): string | undefined {
  const [section, , field] = path;
  const key = String(path.findLast((step) => typeof step === "string"));
  if (section === "identities") return field === "roles" ? undefined : randomBytes(32).toString("hex");
  if (URL_KEYS.includes(key)) return startsText ? "http://unset.invalid" : "1";
  const unused = section === "upstreams" ? !["adapter", "timeout"].includes(key) : SECRET_KEYS.includes(key);
  return unused ? "1" : undefined;
}

/**
 * The settings for a command that calls no upstream and no channel. An approver should not need the upstreams' tokens
 * or other people's keys, which for `readback stdio` are set only in the client's own configuration.
 */
export function loadStoreSettings(file: string): { settings: Settings; unsetKeys: string[] } {
  const standIns = new Map<string, string | undefined>();
  const unsetKeys: string[] = [];
  const note = (text: string, path: Path): string => {
    for (const { 1: name = "", index } of text.matchAll(VARIABLE_WITH_NO_DEFAULT)) {
      const isNeeded = standIns.has(name) && standIns.get(name) === undefined;
      if (process.env[name] !== undefined || isNeeded) continue;
      standIns.set(name, standIn(path, index === 0));
      if (path[0] === "identities") unsetKeys.push(name);
    }
    return text;
  };
  if (existsSync(file)) new Document(readSource(file)).mapText(note);
  return { settings: loadSettings(file, { ...process.env, ...Object.fromEntries(standIns) }), unsetKeys };
}
