import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/json.js";
import { PACKAGE_ROOT } from "../base/version.js";

export type Asset = { path: string; type: string; text: string };

/** Its URL contains a content hash, so that a browser can cache it forever. */
function asset(name: string, type: string, files = [name]): Asset {
  const text = files.map((file) => readFileSync(join(PACKAGE_ROOT, "src/console/assets", file), "utf8")).join("\n");
  return { path: `assets/${sha256(text).slice(0, 12)}/${name}`, type: `${type}; charset=utf-8`, text };
}

export const ASSETS = {
  style: asset("console.css", "text/css", [
    "base.css",
    "frame.css",
    "parts.css",
    "records.css",
    "forms.css",
    "overview.css",
  ]),
  script: asset("live.js", "text/javascript"),
  icon: asset("icon.svg", "image/svg+xml"),
};
