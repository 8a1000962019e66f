import { type ErrorCode, isScalar, type Node, type YAMLError } from "yaml";

/** An error in a file's text. It quotes nothing, because the text may be a secret. */
export type YamlError = { offset: number; length: number; message: string; hint: string };

export const QUOTING_HINT = "put the whole value in quotes";

const COLON = [
  'YAML reads ": " as the start of a map',
  `${QUOTING_HINT}, or line this key up with its neighbours`,
] as const;
const INDENT = ["this line is not indented like its neighbours", "line it up, and close any bracket above"] as const;

const ODD_SPACE = ["this holds a no-break or invisible space", "type ordinary spaces in its place"] as const;
const TAB = ["YAML cannot be indented with tabs", "use spaces"] as const;

const SYNTAX: Partial<Record<ErrorCode, readonly [message: string, hint: string]>> = {
  BAD_DQ_ESCAPE: ["a backslash between double quotes starts an escape", "use single quotes, or double the backslash"],
  BAD_INDENT: INDENT,
  BAD_SCALAR_START: ["a bare value cannot start with this character", QUOTING_HINT],
  BLOCK_AS_IMPLICIT_KEY: COLON,
  BLOCK_IN_FLOW: COLON,
  MULTILINE_IMPLICIT_KEY: ["a key is expected here", 'write "key: value", lined up with its neighbours'],
  TAB_AS_INDENT: TAB,
};

const PLAIN_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;
const NEGATION = { message: 'YAML reads a leading "!" as a tag, not as "not"', hint: QUOTING_HINT };

const PASTED: [pattern: RegExp, message: string, hint: string][] = [
  [/^```.*/gm, "this is the fence of a Markdown code block", "remove the line"],
  [/(?<=^[ \w"-]*:|^ *-?)\u00A0+/gm, ...ODD_SPACE],
  [/^\t+(?=[\w-]+:|- )/gm, ...TAB],
];

/** Artefacts of copy and paste. The parser reports them only later, often on another line. */
export function findPasteErrors(text: string): YamlError[] {
  return PASTED.flatMap(([pattern, message, hint]) =>
    [...text.matchAll(pattern)].map((found) => ({ offset: found.index, length: found[0].length, message, hint })),
  );
}

/** Rewords a parser error in terms of what the author meant. */
export function describeSyntaxError({ code, pos: [offset, end], message: words }: YAMLError, text: string): YamlError {
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const [line = ""] = text.slice(lineStart).split("\n", 1);
  const bang = /(?<=:\s+)!/.exec(line);
  if (bang && !/["']/.test(line.slice(0, bang.index)))
    return { offset: lineStart + bang.index, length: 1, ...NEGATION };
  if (text.startsWith("${", offset - 1)) {
    const length = Math.max(2, text.indexOf("}", offset) - offset + 2);
    return { offset: offset - 1, length, message: "inside { } or [ ], YAML reads ${…} as a map", hint: QUOTING_HINT };
  }
  const missing = code === "MISSING_CHAR" ? words.replace(/^M/, "m") : "this is not valid YAML";
  const [message, hint] = SYNTAX[code] ?? [missing, `check the quotes, brackets and commas, or ${QUOTING_HINT}`];
  return { offset, length: end - offset, message, hint };
}

/** Valid YAML that does not mean what its author intended. */
export function findYamlPitfall(node: Node, text: string): YamlError | undefined {
  const [start = 0, end = 0] = node.range ?? [];
  if (node.tag !== undefined && !PLAIN_TAG.test(node.tag)) {
    const offset = text.lastIndexOf("!", start - 1);
    return { offset, length: end - offset, ...NEGATION };
  }
  if (!isScalar(node) || node.type !== "PLAIN" || typeof node.value !== "string") return undefined;
  const whole = { offset: start, length: end - start };
  if (/^ #(\d|\$\{)/.test(text.slice(end, end + 4))) {
    return { offset: end + 1, length: 1, message: 'YAML drops the rest of the line from " #" on', hint: QUOTING_HINT };
  }
  if (/^[“‘„][^“”]*[”’“]$/.test(node.value)) {
    return { ...whole, message: "curly quotes would become part of the value", hint: "use straight quotes" };
  }
  if (/^[\u00A0\u200B\u3000]|:\u00A0/.test(node.value)) {
    return { ...whole, message: ODD_SPACE[0], hint: ODD_SPACE[1] };
  }
  return undefined;
}
