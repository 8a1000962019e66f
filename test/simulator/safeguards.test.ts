import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { SAFEGUARDS } from "./safeguards.js";
import { TASK_SAFEGUARDS } from "./tasks/safeguards.js";

it("has a mutant for each safeguard that still applies to the source", () => {
  const count = (file: string, text: string) =>
    readFileSync(join(import.meta.dirname, "../../src", file), "utf8").split(text).length - 1;
  expect(
    [...SAFEGUARDS, ...TASK_SAFEGUARDS].filter(([, file, text]) => count(file, text) !== 1).map(([name]) => name),
  ).toEqual([]);
});
