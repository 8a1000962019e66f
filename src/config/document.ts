import { isScalar, type Node } from "yaml";
import type { z } from "zod";
import type { Json } from "../base/json.js";
import { type Position, type Problem, ProblemsError } from "../base/problem.js";
import type { Locate } from "../expr/types.js";
import type { SourceFile } from "./rulebook.js";
import { rangeInSource } from "./scalar-offsets.js";
import { fit, type SchemaViolation, type Path } from "./schema-issues.js";
import { QUOTING_HINT } from "./yaml-traps.js";
import { type Item, plain, readTree, spelling } from "./yaml-tree.js";

/** Where values came from, and what is wrong with them. */
export interface Origin {
  readonly problems: Problem[];
  at(path: Path): Position;
  locate(path: Path): Locate;
}

const BOOLEAN_WORDS = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

/** Each round of `parse` removes a level of the tree, and no schema is this deep. */
const MAX_ROUNDS = 12;

/** A YAML or JSON file that knows the position of each value, and collects its problems. */
export class Document implements Origin {
  readonly problems: Problem[] = [];
  private readonly root: Item | undefined;
  /** Values that already have a problem. Further problems with them are suppressed. */
  private readonly invalid = new Set<Item>();
  /** Each line's YAML error, which is reported in place of other problems on that line. */
  private readonly faults = new Map<number | undefined, Problem>();
  private lineStarts: number[] | undefined;

  /** `maskSecrets` hides the secrets in a quoted line, and keeps its columns. */
  constructor(
    readonly source: SourceFile,
    private readonly maskSecrets = (line: string): string => line,
  ) {
    const { root, faults } = readTree(source.text);
    for (const { offset, length, message, hint } of faults) {
      const at = this.position(offset, offset + length);
      if (!this.faults.has(at.line)) this.faults.set(at.line, { severity: "error", message, hint, at });
    }
    this.problems.push(...this.faults.values());
    this.root = root;
    if (!(root?.value instanceof Map)) return;
    // These are for editors, and for anchors that the rest of the file uses.
    for (const key of root.value.keys()) if (key === "$schema" || key.startsWith("x-")) root.value.delete(key);
  }

  /** The value as it now stands. Undefined if the text is not YAML. */
  get value(): Json | undefined {
    return this.root && plain(this.root);
  }

  /**
   * Records schema violations and returns the valid rest, so that one mistake hides no other. Look at `problems`, or
   * call `finish`, before trusting the result.
   */
  parse<T>(schema: z.ZodType<T>): T | undefined {
    let isPruned = false;
    for (let round = 0; this.root && round < MAX_ROUNDS; round++) {
      const result = fit(schema, this.value ?? {});
      if ("data" in result) return result.data;
      if (result.violations.filter((violation) => this.coerceScalar(violation)).length > 0) continue;
      if (!isPruned) this.problems.push(...result.violations.flatMap((violation) => this.problemOf(violation)));
      isPruned = true;
      const trails = result.violations.map(({ path }) => this.trail(path));
      if (trails.some((trail) => trail.length < 2)) break;
      for (const trail of trails) this.prune(trail);
    }
    return undefined;
  }

  /** Returns `value` if nothing is wrong with the file, else throws ProblemsError. */
  finish<T>(value: T | undefined): T {
    if (value === undefined || this.problems.length > 0) throw new ProblemsError(this.summary());
    return value;
  }

  /** The problems from the top down, each only once: what an anchor or `defaults` holds is read for every use. */
  summary(): Problem[] {
    const causes = this.problems.map((problem) => this.faults.get(problem.at?.line) ?? problem);
    const distinct = new Map(causes.map((each) => [`${each.at?.line}:${each.at?.column} ${each.message}`, each]));
    return [...distinct.values()].sort(
      (a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0) || (a.at?.column ?? 0) - (b.at?.column ?? 0),
    );
  }

  /** Replaces every text value. One that `change` returns nothing for is left as it is, and gets no more problems. */
  mapText(change: (text: string, path: Path) => string | undefined, item = this.root, path: Path = []): void {
    if (typeof item?.value === "string") {
      const changed = change(item.value, path);
      if (changed === undefined) this.invalid.add(item);
      else item.value = changed;
    } else if (typeof item?.value === "object") {
      for (const [step, child] of item.value?.entries() ?? []) this.mapText(change, child, [...path, step]);
    }
  }

  report(path: Path, message: string, hint?: string, at = this.at(path)): void {
    if (!this.hasProblem(path)) this.problems.push({ severity: "error", message, hint, at });
  }

  /** Whether a problem is known of this value, or a part of it was left out because of one. */
  hasProblem(path: Path): boolean {
    const item = this.trail(path).at(-1);
    return item !== undefined && this.invalid.has(item);
  }

  /** A scalar's own text; the key of a map or list; the nearest thing that exists for a path that does not. */
  at(path: Path): Position {
    const item = this.trail(path).at(-1);
    return isScalar(item?.node) && item.value !== null ? this.positionOf(item.node) : this.keyAt(path);
  }

  keyAt(path: Path): Position {
    const item = this.trail(path).at(-1);
    return this.positionOf(item?.key ?? item?.node);
  }

  locate(path: Path): Locate {
    const item = this.trail(path).at(-1);
    const node = item?.node;
    if (!isScalar(node)) return () => this.positionOf(node ?? item?.key);
    return (offset, length) => this.position(...rangeInSource(node, this.source.text, offset, length));
  }

  /** The items along a path, as far as it leads. A lone value stands for the list that holds it. */
  private trail(path: Path): Item[] {
    const trail = this.root ? [this.root] : [];
    for (const step of path) {
      const value = trail.at(-1)?.value;
      if (step === 0 && !Array.isArray(value)) continue;
      const next = value instanceof Map ? value.get(String(step)) : Array.isArray(value) && value[Number(step)];
      if (!next) break;
      trail.push(next);
    }
    return trail;
  }

  /** YAML guesses a scalar's type from its text. Where the schema expects another type, the scalar is converted. */
  private coerceScalar({ path, kind, expected }: SchemaViolation): boolean {
    const item = this.trail(path).at(-1);
    if (kind !== "bad_value" || !isScalar(item?.node) || item.value === null) return false;
    const was = item.value;
    if (typeof was !== "string") item.value = expected.includes("string") ? spelling(item.node) : was;
    else if (expected.includes("boolean")) item.value = BOOLEAN_WORDS.get(was.toLowerCase()) ?? was;
    else if (expected.includes("number") && /^[+-]?\d+(\.\d+)?$/.test(was)) item.value = Number(was);
    return item.value !== was;
  }

  private problemOf({ path, kind, message, hint, expected }: SchemaViolation): Problem[] {
    if (this.hasProblem(path)) return [];
    const item = this.trail(path).at(-1);
    const at = kind === "bad_value" ? this.at(path) : this.keyAt(path);
    if (kind === "unknown_key" && !item?.node) {
      return [{ severity: "error", message: "inside { }, a comma ends the value before it", hint: QUOTING_HINT, at }];
    }
    const mayBeText = kind === "bad_value" && expected.includes("string") && !isScalar(item?.node);
    return [{ severity: "error", message, hint: mayBeText ? `if it is text, ${QUOTING_HINT}` : hint, at }];
  }

  private prune(trail: Item[]): void {
    const [parent, item] = trail.slice(-2);
    if (!parent) return;
    this.invalid.add(parent);
    if (Array.isArray(parent.value)) parent.value = parent.value.filter((each) => each !== item);
    else if (parent.value instanceof Map) parent.value = new Map([...parent.value].filter(([, each]) => each !== item));
  }

  private positionOf(node: Node | undefined): Position {
    const [start = 0, end = 0] = node?.range ?? [];
    return this.position(start, end);
  }

  private position(start: number, end: number): Position {
    const { path, text } = this.source;
    const starts = (this.lineStarts ??= [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)]);
    const index = lineAt(starts, Math.min(start, text.trimEnd().length));
    const from = starts[index] ?? 0;
    const line = text.slice(from, starts[index + 1]).trimEnd();
    const column = Math.min(start - from, line.length) + 1;
    const length = Math.max(1, Math.min(end - start, line.length - column + 1));
    return { file: path, line: index + 1, column, length, text: this.maskSecrets(line) };
  }
}

/** By bisection, since a drafted adapter can have ten thousand lines and each expression asks. */
function lineAt(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
