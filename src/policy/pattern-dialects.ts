// A schema does not say which language its patterns were written in, so they are rewritten into what our engines read.

export interface Translation {
  source: string;
  /** Of `i`, `m` and `s`. */
  flags: string;
}

export interface Reading {
  engine: "re2" | "javascript";
  /** `\w`, `\d` and `\s` reach beyond ASCII, as in Python, Rust and .NET. */
  unicode: boolean;
}

const TOKEN =
  /\\[pP]\{[^}]*\}|\\[^]|\[\^?(?:\\[^]|\[:\w+:\]|[^\]\\])+\]|\(\?#[^)]*\)|\(\?P=\w+\)|\(\?P<|\(\?>|\{,\d+\}|[*+?}]\+|[^]/gu;
const CLASS_TOKEN = /\\[pP]\{[^}]*\}|\\[wWdsh]-?|\\[^]|\[:\w+:\]|[^]/gu;
/** PHP's delimiters. With an anchor inside them, the slashes cannot be meant literally. */
const DELIMITED = /^\/(\^.*|.*\$)\/([imsxuD]*)$/s;
const LEADING_FLAGS = /^(\^?)\(\?([aimsuxU]+)\)/;

const UNICODE_CLASSES = new Map([
  ["\\w", String.raw`\p{L}\p{M}\p{N}\p{Pc}`],
  ["\\W", String.raw`\p{Z}\p{S}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`],
  ["\\d", String.raw`\p{Nd}`],
  ["\\s", "\\s\\v\\p{Z}\u0085\ufeff"],
]);
/** POSIX's `[:alpha:]`, which is Java's `\p{Alpha}`. */
const NAMED_CLASSES = new Map(
  Object.entries({
    alpha: "a-zA-Z",
    alnum: "a-zA-Z0-9",
    digit: "0-9",
    xdigit: "0-9a-fA-F",
    lower: "a-z",
    upper: "A-Z",
    space: "\\s",
    blank: " \\t",
    punct: "!-/:-@\\[-`{-~",
    graph: "!-~",
    print: " -~",
  }),
);

/** Throws for syntax that an engine would accept and read as something else. */
export function translatePattern(pattern: string, reading: Reading): Translation {
  const [, delimited = pattern, trailing = ""] = DELIMITED.exec(pattern) ?? [];
  const flags = trailing + (LEADING_FLAGS.exec(delimited)?.[2] ?? "");
  let tokens: string[] = delimited.replace(LEADING_FLAGS, "$1").match(TOKEN) ?? [];
  if (flags.includes("x")) tokens = withoutLayout(tokens);
  return {
    source: tokens.map((token) => translateToken(token, reading)).join(""),
    flags: ["i", "m", "s"].filter((flag) => flags.includes(flag)).join(""),
  };
}

function withoutLayout(tokens: string[]): string[] {
  let inComment = false;
  return tokens.filter((token) => {
    inComment = token === "#" || (inComment && token !== "\n");
    return !inComment && token.trim() !== "";
  });
}

function translateToken(token: string, reading: Reading): string {
  if (token.length > 1 && token.startsWith("[")) return translateClass(token, reading);
  const members = membersOf(token, reading);
  if (members !== undefined) return `[${members}]`;
  if (token.startsWith("(?#")) return "";
  if (token.startsWith("{,")) return `{0${token.slice(1)}`;
  if (token === "(?P<") return "(?<";
  // Both engines know word boundaries in ASCII only.
  if (token === "\\b" && reading.unicode) return "";
  if (reading.engine === "re2") {
    // Atomic groups and possessive counts only limit backtracking, which RE2 does not do.
    if (token === "(?>") return "(?:";
    if (/^[*+?}]\+$/.test(token) && token !== "}+") return token.slice(0, 1);
    return token === "\\Z" ? "\\z" : token;
  }
  if (token === "\\A") return "(?<![^])";
  if (token === "\\Z" || token === "\\z") return "(?![^])";
  return token.startsWith("(?P=") ? `\\k<${token.slice(4, -1)}>` : strictEscape(token);
}

function translateClass(text: string, reading: Reading): string {
  if (/&&\[|-\[[^\]]/.test(text)) throw new Error("operations on character classes are not supported");
  return text.replace(CLASS_TOKEN, (token) => {
    // The hyphen of `[\w-.]` starts no range.
    const [name, hyphen] = /^\\\w-$/.test(token) ? [token.slice(0, 2), "\\-"] : [token, ""];
    return (membersOf(name, reading) ?? (reading.engine === "re2" ? name : strictEscape(name))) + hyphen;
  });
}

function membersOf(token: string, { unicode }: Reading): string | undefined {
  if (token === "\\h") return "\\t\\p{Zs}";
  const name = /^(?:\[:|\\p\{)(\w+)(?::\]|\})$/.exec(token)?.[1];
  if (name !== undefined) return NAMED_CLASSES.get(name.toLowerCase());
  return unicode ? UNICODE_CLASSES.get(token) : undefined;
}

/** With the `u` flag, JavaScript refuses a needless escape such as `\_`. */
function strictEscape(token: string): string {
  return /^\\[ -/:-@[-`{-~]$/.test(token) ? `\\x${token.charCodeAt(1).toString(16)}` : token;
}
