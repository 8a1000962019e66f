import { createRequire } from "node:module";
import type { Node, ParseError } from "jsonc-parser";
import { isObject, type Json } from "../base/json.js";
import { type Fields, isRedacted, parseFields, REDACTED, stepsOf } from "./fields.js";
import { redactPairs, redactValues } from "./prose.js";

const load = createRequire(import.meta.url);

/** Removes fields from data and text, and remembers their values, so that prose that repeats them can be cleared too. */
export class Redactor {
  private readonly fields: Fields;
  private readonly removed = new Set<string>();

  constructor(fields: readonly string[]) {
    this.fields = parseFields(fields);
  }

  /** `path` is where the value stands in its record. */
  value(value: Json, path: readonly string[] = []): Json {
    if (isRedacted(path, this.fields)) {
      this.remember(value);
      return REDACTED;
    }
    if (typeof value === "string") return this.json(value, path) ?? this.pairs(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item, path));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.value(item, [...path, ...stepsOf(key)])]),
    );
  }

  /** Text for reading, which also loses every value that has been removed so far. */
  text(text: string): string {
    return this.json(text, []) ?? redactValues(this.pairs(text), this.removed);
  }

  private pairs(text: string): string {
    if (this.fields.length === 0 || !/[:=>]/.test(text)) return text;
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
