import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where the package is installed, for the adapters and examples that ship with it. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const VERSION = (JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as { version: string })
  .version;
