import type { JsonObject } from "../base/json.js";
import { messageOf } from "../base/problem.js";

/** Parsing blocks the event loop, so the text is bounded. */
export const MAX_SQL_LENGTH = 1_000_000;

/** One statement: the name of its node, such as `SelectStmt`, its fields, and its text without the semicolon. */
export type Parsed = {
  type: string;
  node: JsonObject;
  text: string;
  /** How many bytes of space and comments came before `text`. The locations in `node` count them. */
  start: number;
};

/** Offsets count bytes. `word` is in lower case, and `depth` is how many brackets are open around the token. */
export type Token = { start: number; end: number; word: string; depth: number };

let library: typeof import("libpg-query") | undefined;
let loading: Promise<void> | undefined;

/** Loads PostgreSQL's parser, which is WebAssembly that most processes never need. If that fails, parsing says so. */
export function loadParser(): Promise<void> {
  return (loading ??= import("libpg-query")
    .then(async (loaded) => {
      await loaded.loadModule();
      library = loaded;
    })
    .catch(() => void (loading = undefined)));
}

/** Set while the parser has been asked for and is not ready. */
export function pendingParser(): Promise<void> | undefined {
  return library ? undefined : loading;
}

function parser(): NonNullable<typeof library> {
  if (!library) throw new Error("the SQL parser (libpg-query) is not loaded");
  return library;
}

export function parseSql(text: string): { statements: Parsed[] } | { error: string } {
  const { parseSync } = parser();
  if (text.length > MAX_SQL_LENGTH) return { error: `it is longer than ${MAX_SQL_LENGTH} characters` };
  try {
    const bytes = Buffer.from(text);
    const statements = (parseSync(text).stmts ?? []).map(({ stmt, stmt_location: start = 0, stmt_len: length }) => {
      const [type = "", node = {}] = Object.entries(stmt ?? {})[0] ?? [];
      return {
        type,
        node: node as JsonObject,
        start,
        text: bytes.subarray(start, length && start + length).toString(),
      };
    });
    return { statements };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** The tokens of a statement that parses, without its comments. */
export function tokensOf(text: string): Token[] {
  let depth = 0;
  return parser()
    .scanSync(text)
    .tokens.filter(({ tokenName }) => !tokenName.endsWith("_COMMENT"))
    .map(({ start, end, text: word }) => {
      if (word === ")" || word === "]") depth--;
      return { start, end, word: word.toLowerCase(), depth: word === "(" || word === "[" ? depth++ : depth };
    });
}
