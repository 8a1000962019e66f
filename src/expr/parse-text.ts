import { parseAllDocuments, type ScalarTag, visit } from "yaml";
import { isObject, type Json } from "../base/json.js";
import { parseExact } from "../base/json-text.js";
import { fail } from "./failure.js";

const MAX_DEPTH = 256;
/** Parsing YAML is slow, and blocks every other call. */
const MAX_YAML_LENGTH = 256 * 1024;

/** The spellings of YAML 1.1 that Kubernetes and most other Go programs still read. */
const YAML_1_1_SCALARS: ScalarTag[] = [
  {
    tag: "tag:yaml.org,2002:bool",
    default: true,
    test: /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON|[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/,
    resolve: (text) => /^(y|on)/i.test(text),
  },
  { tag: "tag:yaml.org,2002:int", default: true, test: /^0[0-7]+$/, resolve: (text) => Number.parseInt(text, 8) },
];

export function parseJson(text: string): Json {
  try {
    return parseExact(text, MAX_DEPTH);
  } catch {
    return fail("the text is not JSON");
  }
}

// One call's conditions are evaluated many times over.
let last: { text: string; documents: Json[] } | undefined;

/** A rule must see what the upstream will read, so whatever parsers disagree on is an error. */
export function parseYaml(text: string): Json[] {
  if (last?.text === text) return last.documents;
  if (text.length > MAX_YAML_LENGTH) fail(`the YAML is longer than ${MAX_YAML_LENGTH} characters`);
  if (/[\u0085\u2028\u2029]|\r(?!\n)/.test(text)) fail("the YAML has a line break other than LF or CRLF");
  if (/^%/m.test(text)) fail("the YAML has a directive");
  const parsed = parseAllDocuments(text, { customTags: (tags) => [...YAML_1_1_SCALARS, ...tags], logLevel: "error" });
  const documents = parsed.map((document) => {
    const [error] = document.errors;
    if (error) fail(`the text is not YAML (${error.code}, line ${error.linePos?.[0].line ?? 1})`);
    visit(document, {
      Alias: () => fail("the YAML has an alias; write its value out"),
      Value: (_, node, path) => {
        if (node.tag !== undefined) fail("the YAML has a tag");
        if (path.length > MAX_DEPTH) fail("the YAML is nested too deeply");
      },
      Pair: (_, { key }) => (String(key) === "<<" ? fail('the YAML has a "<<" key') : undefined),
    });
    return document.toJS() as Json;
  });
  if (documents.some(isInfinite)) fail("the YAML has a number that JSON cannot hold");
  last = { text, documents: documents.filter((document) => document !== null) };
  return last.documents;
}

function isInfinite(value: Json): boolean {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).some(isInfinite);
  return typeof value === "number" && !Number.isFinite(value);
}

/** Null for bytes that are not UTF-8, which no text can stand for. */
export function fromBase64(encoded: string): string | null {
  if (!/^[\w+/=\s-]*$/.test(encoded)) fail("the text is not base64");
  const bytes = Buffer.from(encoded, "base64");
  const text = bytes.toString();
  return Buffer.from(text).equals(bytes) ? text : null;
}
