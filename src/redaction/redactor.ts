import { createRequire } from "node:module";
import type { Node, ParseError } from "jsonc-parser";
import { isObject, type Json } from "../base/json.js";
import { type Fields, isRedacted, parseFields, REDACTED, stepsOf } from "./fields.js";
import { redactPairs, valueRedactor } from "./prose.js";

const load = createRequire(import.meta.url);

/** A short value or a plain word may be another field's by chance, so in data it goes only by its name. */
const isDistinctive = (value: string): boolean => value.length >= 12 || (value.length >= 6 && /[^\p{L}_]/u.test(value));

const unchanged = (text: string): string => text;

/** Removes fields from data and text, and remembers their values, so that prose that repeats them can be cleared too. */
export class Redactor {
  private readonly fields: Fields;
  private readonly removed = new Set<string>();
  /** The values that a lookup answered with no name on them. */
  private readonly bare = new Set<Json>();
  private known = { size: 0, inProse: unchanged, inData: unchanged };

  constructor(fields: readonly string[]) {
    this.fields = parseFields(fields);
  }

  get isEmpty(): boolean {
    return this.fields.length === 0;
  }

  /** Notes the values that the fields have in `source`. `mayBeBare`: an expression that names a field picked it. */
  learn(source: Json, mayBeBare = false): void {
    const cleared = this.value(source);
    if (!mayBeBare || (typeof source === "object" && JSON.stringify(cleared) !== JSON.stringify(source))) return;
    this.remember(source);
    mapLeaves(source, (leaf) => (leaf !== null && this.bare.add(leaf), leaf));
  }

  /** Runs `clear` a second time if the first gave values away, since an earlier part may repeat them. */
  untilClear<T>(value: T, clear: (value: T) => T): T {
    if (this.isEmpty) return clear(value);
    this.index();
    const { size } = this.removed;
    const once = clear(value);
    if (this.removed.size === size) return once;
    this.index();
    return clear(value);
  }

  /** Like `value`, for what may be a lookup's answer or a part of one. */
  answer(value: Json, path: readonly string[] = []): Json {
    const cleared = this.value(value, path);
    return this.bare.size === 0 ? cleared : mapLeaves(cleared, (leaf) => (this.bare.has(leaf) ? REDACTED : leaf));
  }

  /** `path` is where the value stands in its record. */
  value(value: Json, path: readonly string[] = []): Json {
    if (this.isEmpty) return value;
    if (isRedacted(path, this.fields)) {
      this.remember(value);
      return REDACTED;
    }
    if (typeof value === "string") return this.json(value, path) ?? this.known.inData(this.pairs(value));
    if (Array.isArray(value)) return value.map((item) => this.value(item, path));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.value(item, [...path, ...stepsOf(key)])]),
    );
  }

  /** Text for reading, which also loses every value that has been removed so far. */
  text(text: string): string {
    if (this.isEmpty) return text;
    this.index();
    const cleared = this.json(text, []);
    if (cleared !== undefined) return cleared;
    const labelled = this.pairs(text);
    return this.index().inProse(labelled);
  }

  private index(): Redactor["known"] {
    const { size } = this.removed;
    if (size === this.known.size) return this.known;
    const inData = valueRedactor(new Set([...this.removed].filter(isDistinctive)));
    return (this.known = { size, inProse: valueRedactor(this.removed), inData });
  }

  private pairs(text: string): string {
    if (!/[:=>]/.test(text)) return text;
    return redactPairs(text, this.fields, (value) => this.remember(value));
  }

  /** Edits in place, which keeps the layout and the digits of long numbers. Undefined if the text is not JSON. */
  private json(text: string, path: readonly string[]): string | undefined {
    const root = treeOf(text);
    if (!root) return undefined;
    let [edited, done] = ["", 0];
    const replace = (node: Node, value: Json): void => {
      edited += text.slice(done, node.offset) + JSON.stringify(value);
      done = node.offset + node.length;
    };
    const visit = (node: Node, at: readonly string[]): void => {
      if (isRedacted(at, this.fields)) {
        replace(node, this.value(JSON.parse(text.slice(node.offset, node.offset + node.length)) as Json, at));
      } else if (node.type === "string") {
        const cleared = this.value(String(node.value), at);
        if (cleared !== node.value) replace(node, cleared);
      } else if (node.type === "property") {
        const [key, value] = node.children ?? [];
        if (value) visit(value, [...at, ...stepsOf(String(key?.value))]);
      } else {
        for (const child of node.children ?? []) visit(child, at);
      }
    };
    try {
      visit(root, path);
    } catch {
      return undefined;
    }
    return edited + text.slice(done);
  }

  private remember(value: Json): void {
    if (value === null || typeof value === "boolean" || value === REDACTED) return;
    if (typeof value === "object") for (const item of Object.values(value)) this.remember(item);
    else this.removed.add(String(value));
  }
}

function mapLeaves(value: Json, change: (leaf: Json) => Json): Json {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isObject(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

function treeOf(text: string): Node | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  const { parseTree } = load("jsonc-parser") as typeof import("jsonc-parser");
  const errors: ParseError[] = [];
  try {
    const root = parseTree(text, errors, { disallowComments: true });
    return errors.length === 0 ? root : undefined;
  } catch {
    // Nested too deeply for the stack. It is then treated as prose, which needs none.
    return undefined;
  }
}
