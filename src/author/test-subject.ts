import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import type { ToolDefinition } from "../base/mcp.js";
import { didYouMean } from "../base/nearest.js";
import { Document } from "../config/document.js";
import { dataMap, text } from "../config/fields.js";
import { buildRulebook } from "../config/load.js";
import { absolute, findFile, policyFiles } from "../config/paths.js";
import type { Rulebook } from "../config/rulebook.js";
import { readSource } from "../config/source.js";
import type { Identity } from "../model/receipt.js";
import { OfflineEvaluator } from "./evaluate-offline.js";
import type { Project } from "./project.js";
import type { TestFile } from "./test-schema.js";

/** What one test file tests. */
export interface Subject {
  evaluator: OfflineEvaluator;
  identities: Identity[];
}

const tools = z.array(z.object({ name: text, inputSchema: dataMap }));
const toolList = z.union([tools, z.object({ tools }).transform((result) => result.tools)]);

/** `configured` is asked only if the file does not name its own adapters. */
export function subjectOf(document: Document, file: TestFile, configured: () => Project): Subject {
  const project = file.adapters ? ownProject(document, file.adapters) : configured();
  const policyPaths =
    file.policies?.map((path, index) => findFile(document, ["policies", index], "policies", path)) ??
    project.policyPaths;
  document.finish(project);
  const rulebook = buildRulebook({
    adapters: Object.fromEntries(
      Object.entries(project.adapters).map(([upstream, path]) => [upstream, path ? readSource(path) : null]),
    ),
    policies: policyFiles(policyPaths).map(readSource),
    sqlTools: project.sqlTools,
    ...(project.lock && { lock: readSource(project.lock) }),
  });
  return {
    evaluator: new OfflineEvaluator(rulebook, definitionsOf(document, file, rulebook), project.maxSteps),
    identities: project.identities,
  };
}

function ownProject(document: Document, named: NonNullable<TestFile["adapters"]>): Project {
  const adapters = Object.fromEntries(
    Object.entries(named).map(([upstream, path]) => [
      upstream,
      path === null ? undefined : findFile(document, ["adapters", upstream], "adapters", path),
    ]),
  );
  const beside = resolve(document.source.path.replace(/\.test(\.\w+)$/i, "$1"));
  const isPolicy = existsSync(beside) && ![resolve(document.source.path), ...Object.values(adapters)].includes(beside);
  return { adapters, policyPaths: isPolicy ? [beside] : [], identities: [] };
}

function definitionsOf(document: Document, { schemas = {} }: TestFile, rulebook: Rulebook): Rulebook["pins"] {
  const definitions = new Map(rulebook.pins);
  for (const [upstream, given] of Object.entries(schemas)) {
    if (!rulebook.adapters.has(upstream)) {
      const [path, hint] = [["schemas", upstream], didYouMean(upstream, rulebook.adapters.keys())];
      document.report(path, `there is no upstream "${upstream}"`, hint, document.keyAt(path));
    }
    definitions.set(
      upstream,
      typeof given === "string"
        ? readToolList(absolute(document, given))
        : Object.entries(given).map(([name, inputSchema]) => ({ name, inputSchema })),
    );
  }
  return definitions;
}

function readToolList(file: string): ToolDefinition[] {
  const document = new Document(readSource(file));
  return document.finish(document.parse(toolList));
}
