import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/program.js";

const SRC = join(ROOT, "src");
const PAGE = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");

/** Each source file with the files that it imports, types included. */
const IMPORTS = new Map(
  readdirSync(SRC, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => {
      const file = join(SRC, name);
      const paths = [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)];
      return [file, paths.map(([, path]) => `${join(dirname(file), path)}.ts`)] as const;
    }),
);

it.each([
  ["Layers", SRC],
  ["Inside the guard", join(SRC, "guard")],
])("imports only from the rows below, as %j in docs/architecture.md lists them", (heading, root) => {
  const [, table = ""] = new RegExp(`## ${heading}(.*?)\n## `, "s").exec(PAGE) ?? [];
  const rows = [...table.matchAll(/^\| (`.*?) \|/gm)].map(([, names]) => names.match(/[\w.-]+/g) ?? []);
  expect(rows.flat().sort()).toEqual(readdirSync(root).sort());

  const partOf = (file: string) => relative(root, file).split(sep)[0];
  const rowOf = (file: string) => rows.findIndex((names: string[]) => names.includes(partOf(file)));
  const upward = [...IMPORTS].flatMap(([file, imported]) =>
    imported
      .filter((to) => partOf(to) !== partOf(file) && rowOf(to) !== -1 && rowOf(to) <= rowOf(file))
      .map((to) => `${relative(SRC, file)} → ${relative(SRC, to)}`),
  );
  expect(upward).toEqual([]);
});

it("has no cycle of imports", () => {
  const done = new Set<string>();
  const cycles: string[] = [];
  const visit = (file: string, path: string[]) => {
    if (path.includes(file))
      cycles.push([...path.slice(path.indexOf(file)), file].map((each) => relative(SRC, each)).join(" → "));
    else if (!done.has(file)) for (const to of IMPORTS.get(file) ?? []) visit(to, [...path, file]);
    done.add(file);
  };
  for (const file of IMPORTS.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

it("stores a call in one place, and a batch of unclaimed calls in one other", () => {
  const writers = [...IMPORTS.keys()].filter((file) => /\b(saveCall|insertCalls)\(/.test(readFileSync(file, "utf8")));
  expect(writers.map((file) => relative(SRC, file)).sort()).toEqual([
    "guard/lifecycle/batch.ts",
    "guard/lifecycle/commit.ts",
    "store/calls.ts",
  ]);
});
