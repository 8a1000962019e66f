import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { ExpressionSyntaxError } from "./syntax-error.js";
import type { Form, Macro, Node } from "./tree.js";

// Only cel-js's parser is used. Its evaluator cannot be given a bound, lazy names, or another `matches` or `timestamp`,
// and it takes a field named "constructor" for a class.
const parser = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });

export const MACROS: readonly Macro[] = ["all", "exists", "exists_one", "map", "filter"];

/** Hints for syntax from other languages, chosen by the text at which the parser stopped. */
const HINTS: [RegExp, string][] = [
  [/^=/, 'write "==" to compare'],
  [/^(and\b|&)/i, 'write "&&"'],
  [/^(or\b|\|)/i, 'write "||"'],
  [/^not\b/i, 'write "!(a in b)" or "!a"'],
  [/^\$/, 'this is an expression already: leave out "${" and "}"'],
  [/^[“”‘’]/, "use straight quotes"],
  [/^\\/, 'double the backslash, or write the pattern as r"…"'],
  [/^$/, "something is missing at the end, such as a closing bracket"],
];

export function parseCel(source: string): Node {
  try {
    return convert(parser.parse(source).ast);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const { start, end } = error.range ?? { start: 0, end: source.length };
    const rest = source.slice(start);
    const hint = /\bnot\s+$/.test(source.slice(0, start))
      ? 'write "!" for "not"'
      : HINTS.find(([pattern]) => pattern.test(rest))?.[1];
    const found =
      rest === "" ? "the expression ends too soon" : `unexpected ${JSON.stringify(source.slice(start, end))}`;
    const message = /^(un)?expected_/.test(error.code)
      ? found
      : error.summary.replace(/^./, (first) => first.toLowerCase());
    throw new ExpressionSyntaxError(message, start, end, hint);
  }
}

function convert(ast: ASTNode): Node {
  const focus = ast.op === "rcall" ? ast.input.indexOf(ast.args[0], ast.args[1].end) : ast.pos;
  return Object.assign(formOf(ast), { span: { source: ast.input, start: ast.start, end: ast.end, focus } });
}

function formOf(ast: ASTNode): Form {
  switch (ast.op) {
    case "value":
      if (typeof ast.args !== "object" || ast.args === null) return { kind: "literal", value: ast.args };
      throw new ExpressionSyntaxError("bytes and unsigned numbers are not supported", ast.start, ast.end);
    case "id":
      return { kind: "name", name: ast.args };
    case ".":
    case ".?": {
      const span = { source: ast.input, start: ast.pos, end: ast.end, focus: ast.pos };
      const key: Node = { kind: "literal", value: ast.args[1], span };
      return { kind: "field", of: convert(ast.args[0]), key, optional: ast.op === ".?" };
    }
    case "[]":
    case "[?]":
      return { kind: "field", of: convert(ast.args[0]), key: convert(ast.args[1]), optional: ast.op === "[?]" };
    case "call":
      return callForm(ast.args[0], ast.args[1].map(convert), ast);
    case "rcall":
      return methodForm(ast.args[0], convert(ast.args[1]), ast.args[2].map(convert), ast);
    case "list":
      return { kind: "list", items: ast.args.map(convert) };
    case "map":
      checkKeysDiffer(ast.args.map(([key]) => key));
      return {
        kind: "map",
        keys: ast.args.map(([key]) => convert(key)),
        values: ast.args.map(([, it]) => convert(it)),
      };
    case "?:":
      return { kind: "if", test: convert(ast.args[0]), yes: convert(ast.args[1]), no: convert(ast.args[2]) };
    case "&&":
    case "||":
      return { kind: ast.op === "&&" ? "and" : "or", left: convert(ast.args[0]), right: convert(ast.args[1]) };
    case "!_":
    case "-_":
      return { kind: ast.op === "!_" ? "not" : "negate", of: convert(ast.args) };
    default:
      return { kind: "binary", operator: ast.op, left: convert(ast.args[0]), right: convert(ast.args[1]) };
  }
}

function checkKeysDiffer(keys: ASTNode[]): void {
  const seen = new Set<unknown>();
  for (const { op, args, start, end } of keys) {
    if (op !== "value") continue;
    if (seen.has(args)) throw new ExpressionSyntaxError("the map has this key twice", start, end, "remove one");
    seen.add(args);
  }
}

function callForm(name: string, args: Node[], { start, end }: ASTNode): Form {
  if (name !== "has") return { kind: "call", name, args };
  if (args.length === 1 && args[0]?.kind === "field") return { kind: "has", of: args[0] };
  throw new ExpressionSyntaxError("has takes one field", start, end, "write has(args.name)");
}

function methodForm(name: string, of: Node, args: Node[], { start, end }: ASTNode): Form {
  const namespace = of.kind === "name" ? of.name : undefined;
  if (namespace === "optional" && (name === "of" || name === "none")) {
    return { kind: "call", name: `optional.${name}`, args };
  }
  const [first, second, third] = args;
  const variable = first?.kind === "name" ? first.name : undefined;
  if (namespace === "cel" && name === "bind") {
    if (variable && second && third && args.length === 3) return { kind: "bind", variable, of: second, body: third };
    throw new ExpressionSyntaxError(
      "cel.bind takes three arguments",
      start,
      end,
      "write cel.bind(name, value, expression)",
    );
  }
  const macro = MACROS.find((known) => known === name);
  if (macro && variable && second && args.length === 2) return { kind: "loop", macro, of, variable, body: second };
  if (macro === "map" && variable && second && third && args.length === 3) {
    const kept: Node = { kind: "loop", macro: "filter", of, variable, body: second, span: second.span };
    return { kind: "loop", macro, of: kept, variable, body: third };
  }
  return { kind: "method", name, of, args };
}
