import type { AdapterFile, EntryFile } from "./adapter-schema.js";
import type { Document } from "./document.js";

const FIXED = { when: undefined, lock: undefined, idempotent: false, idempotency_key: undefined } as const;

const ENTRIES: Record<string, EntryFile> = {
  describe: { ...FIXED, effect: "read" },
  query: { ...FIXED, effect: "read" },
  // Its checks are the rows of its rehearsal.
  execute: { ...FIXED, effect: "irreversible", verify: "none" },
};

/** The tools of a `sql` upstream with `tools: true`. An adapter may add to their entries, but not say what they do. */
export function withSqlTools(document: Document, tools: AdapterFile["tools"]): AdapterFile["tools"] {
  const entries = Object.entries(ENTRIES).map(([name, entry]): [string, EntryFile[]] => {
    const [own = {}, second] = tools[name] ?? [];
    if (second) document.report(["tools", name], `${name} is built in, and has one entry`, "remove the others");
    for (const key of [...Object.keys(entry), "undo"].filter((each) => each in own)) {
      const path = ["tools", name, 0, key];
      document.report(path, `"${key}" of ${name} is built in`, "remove it", document.keyAt(path));
    }
    return [name, [{ ...own, ...entry }]];
  });
  return { ...tools, ...Object.fromEntries(entries) };
}
