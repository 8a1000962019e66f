import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/program.js";

const pagesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const pages = ["README.md", ...pagesIn("docs"), ...pagesIn("adapters"), ...pagesIn("examples")];

const proseOf = (page: string) => readFileSync(join(ROOT, page), "utf8").replaceAll(/^```[^]*?^```/gm, "");

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page: string) =>
  [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

it("every relative link leads to a file, and to a heading if it names one", () => {
  const broken = pages
    .flatMap(linksOf)
    .filter(({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)));
  expect(broken).toEqual([]);
});

it("the README, or the list of shipped adapters, links to every page", () => {
  const linked = ["README.md", "adapters/README.md"].flatMap(linksOf).map(({ target }) => target);
  expect(pages.filter((page) => !linked.includes(page))).toEqual(["README.md"]);
});
