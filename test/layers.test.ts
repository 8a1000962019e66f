import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/program.js";

it("imports only from the layers below, as docs/architecture.md lists them", () => {
  const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  const [, table = ""] = /## Layers(.*?)\n## /s.exec(page) ?? [];
  const rows = [...table.matchAll(/^\| (`.*?) \|/gm)].map(([, names = ""]) => names.match(/\w+/g) ?? []);
  const rowOf = (folder: string) => rows.findIndex((names: string[]) => names.includes(folder));
  const src = join(ROOT, "src");
  expect(rows.flat().sort()).toEqual(readdirSync(src).sort());

  const folderOf = (path: string) => relative(src, path).split(sep)[0] ?? "";
  const files = readdirSync(src, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const upward = files.flatMap((name) => {
    const file = join(src, name);
    const imports = [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.\.[^"]+)"/g)];
    const others = imports.map(([, path = ""]) => folderOf(join(dirname(file), path)));
    return others
      .filter((to) => to !== folderOf(file) && rowOf(to) <= rowOf(folderOf(file)))
      .map((to) => `${name} → ${to}`);
  });
  expect(upward).toEqual([]);
});
