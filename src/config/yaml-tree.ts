import { isAlias, isMap, isScalar, isSeq, type Node, parseAllDocuments, type Scalar, type YAMLMap } from "yaml";
import type { Json } from "../base/json.js";
import { type YamlError, findYamlPitfall, findPasteErrors, QUOTING_HINT, describeSyntaxError } from "./yaml-traps.js";

/** A value with the nodes that it was read from. Aliases and `<<` are already expanded. */
export interface Item {
  node: Node | undefined;
  key?: Node;
  value: null | boolean | number | string | Item[] | Map<string, Item>;
}

/** Aliases of aliases multiply, and an alias inside its own anchor never ends. */
const MAX_ITEMS = 250_000;
const MAX_DEPTH = 200;

const LOOKS_LIKE_JSON = /^\s*(\/[/*]|\{\s*["/])/;

/** Editors allow comments in JSON. Spaces take their place, so that all else stays where it is. */
function withoutComments(text: string): string {
  return text.replaceAll(/"[^"\\]*(?:\\.[^"\\]*)*"|(?<![:/])(\/\/.*|\/\*[^]*?\*\/)/g, (found, comment) =>
    comment ? found.replaceAll(/./g, " ") : found,
  );
}

export function plain({ value }: Item): Json {
  if (Array.isArray(value)) return value.map(plain);
  return value instanceof Map ? Object.fromEntries([...value].map(([key, item]) => [key, plain(item)])) : value;
}

/** A number or boolean as it was typed. */
export function spelling(node: Scalar): string {
  return node.source ?? String(node.value);
}

/** There is no root if the text is not YAML at all. */
export function readTree(written: string): { root: Item | undefined; faults: YamlError[] } {
  const text = LOOKS_LIKE_JSON.test(written) ? withoutComments(written) : written;
  const documents = parseAllDocuments(text, { schema: "core", uniqueKeys: false, prettyErrors: false });
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) {
    const pasted = findPasteErrors(text);
    return {
      root: undefined,
      faults: pasted.length > 0 ? pasted : errors.map((error) => describeSyntaxError(error, text)),
    };
  }

  const faults: YamlError[] = [];
  const anchors = new Map<string, Node>();
  const targets = new Map<Node, Node | undefined>();
  let items = 0;

  function fault(node: Node | null | undefined, message: string, hint: string): void {
    const [offset = 0, end = 0] = node?.range ?? [];
    faults.push({ offset, length: end - offset, message, hint });
  }

  function itemOf(node: unknown, depth: number): Item {
    if (isAlias(node)) return aliased(node, node.source, depth);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return { node: undefined, value: null };
    if (++items > MAX_ITEMS || depth > MAX_DEPTH) throw new RangeError();
    if (node.anchor && !targets.has(node)) {
      anchors.set(node.anchor, node);
      targets.set(node, node);
    }
    const trap = findYamlPitfall(node, text);
    if (trap) faults.push(trap);
    if (isScalar(node)) return { node, value: scalarValue(node) };
    return {
      node,
      value: isSeq(node) ? node.items.map((each) => itemOf(each, depth + 1)) : entriesOf(node, depth + 1),
    };
  }

  function aliased(alias: Node, name: string, depth: number): Item {
    // An anchor's name may be used again, so an alias keeps the target that it had where it was written.
    if (!targets.has(alias)) targets.set(alias, anchors.get(name));
    const target = targets.get(alias);
    if (!target) fault(alias, 'YAML reads a leading "*" as an alias, and no anchor above has this name', QUOTING_HINT);
    return itemOf(target, depth + 1);
  }

  function entriesOf(map: YAMLMap, depth: number): Map<string, Item> {
    const own = new Map<string, Item>();
    const merged: [string, Item][] = [];
    for (const pair of map.items) {
      const key = itemOf(pair.key, depth).node;
      const item = itemOf(pair.value, depth);
      if (!isScalar(key)) fault(key ?? map, "a key must be plain text", QUOTING_HINT);
      else if (key.type === "PLAIN" && key.source === "<<") {
        for (const { value } of Array.isArray(item.value) ? item.value : [item]) {
          if (value instanceof Map) merged.push(...value);
          else fault(key, '"<<" merges maps only', "give it the alias of a map");
        }
      } else if (own.has(spelling(key))) fault(key, "this key is given twice", "keep one, or join the two");
      else own.set(spelling(key), { ...item, key });
    }
    for (const [name, item] of merged) if (!own.has(name)) own.set(name, item);
    return own;
  }

  const [first, second] = documents.filter(({ contents }) => !(isScalar(contents) && contents.value === null));
  if (second) fault(second.contents, "a second YAML document starts here", 'remove the "---", or use two files');
  try {
    const root = itemOf(first?.contents, 0);
    return { root, faults };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    fault(first?.contents, "this file is too large or too deep once its aliases are expanded", "use fewer aliases");
    return { root: undefined, faults };
  }
}

function scalarValue(node: Scalar): null | boolean | number | string {
  const { value } = node;
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  // A postcode such as 01234 or a 19-digit id would come out as another number.
  const keepsItsDigits = typeof value === "number" && Number.isFinite(value) && !/^(\+|-?0\d)/.test(spelling(node));
  return keepsItsDigits && (Number.isSafeInteger(value) || !/^-?\d+$/.test(spelling(node))) ? value : spelling(node);
}
