import { didYouMean } from "../../base/nearest.js";
import { UserError } from "../../base/problem.js";
import { matches } from "../../config/pattern.js";
import type { Operation } from "../../upstream/openapi/operations.js";
import { singular, wordsOf } from "../init/tool.js";
import { SENSITIVE } from "../init/vocabulary.js";
import type { DraftedOperation } from "./adapter.js";
import { routeOf } from "./routes.js";

/** Past this many tools, models choose worse and some clients drop the rest. */
export const MAX_STARTER_TOOLS = 40;

/** The operations whose tool name, `operationId`, tag, path, or method and path match one of the patterns. */
export function pick(operations: readonly Operation[], patterns: readonly string[]): Operation[] {
  const namesOf = ({ tool, id, tags, method, path }: Operation): string[] => [
    tool.name,
    id,
    ...tags,
    path,
    `${method} ${path}`,
  ];
  const fits = (operation: Operation, pattern: string): boolean =>
    namesOf(operation).some((name) => matches(pattern, name));
  const idle = patterns.find((pattern) => !operations.some((operation) => fits(operation, pattern)));
  if (idle !== undefined) {
    const hint = didYouMean(idle, operations.flatMap(namesOf)) ?? "give a name, a tag or a path, with * for any text";
    throw new UserError(`Nothing was written, because --only ${idle} matches no operation; ${hint}`);
  }
  return operations.filter((operation) => patterns.some((pattern) => fits(operation, pattern)));
}

/** Of a large API, a start: the writes that need no approval with the reads that lead to them, and then the nearest reads. */
export function starterTools(drafted: readonly DraftedOperation[]): Operation[] {
  if (drafted.length <= MAX_STARTER_TOOLS) return drafted.map(({ operation }) => operation);
  const having = (wanted: DraftedOperation["effect"]): Operation[] =>
    drafted
      .filter(({ effect }) => effect === wanted)
      .map(({ operation }) => operation)
      .sort((a, b) => routeOf(a).length - routeOf(b).length);
  const reads = having("read").filter(
    ({ path }) => !wordsOf(path.replaceAll(/\{.*?\}/g, "")).some((word) => SENSITIVE.has(singular(word))),
  );
  const above = (write: Operation): Operation[] =>
    reads.filter((read) => `${routeOf(write).join("/")}/`.startsWith(`${routeOf(read).join("/")}/`));
  const ranked = new Set([
    ...having("write").flatMap((write) => [...above(write), write]),
    ...reads,
    ...having("read"),
  ]);
  return [...ranked].slice(0, MAX_STARTER_TOOLS);
}
