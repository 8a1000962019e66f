import { isObject, type Json } from "../base/json.js";
import { type Problem, ProblemsError } from "../base/problem.js";
import { Absent, OmittedArgument } from "./absent.js";
import { compileExpression, locateWithin } from "./compile.js";
import { attempt, evaluate } from "./evaluate.js";
import { Evaluation } from "./evaluation.js";
import { gather } from "./failure.js";
import type { Context, Evaluated, Expression, Locate, Names, Shape, Template } from "./types.js";
import { asText, toJson } from "./values.js";

type Path = (string | number)[];

/** Throws ProblemsError, with the problems of every string. */
export function compileTemplate(source: Json, locateAt?: (path: Path) => Locate | undefined): Template {
  const expressions: Expression[] = [];
  const problems: Problem[] = [];
  const shapeOf = (value: Json, path: Path): Shape => {
    if (Array.isArray(value)) return { kind: "list", items: value.map((item, at) => shapeOf(item, [...path, at])) };
    if (isObject(value)) {
      return { kind: "map", entries: Object.entries(value).map(([key, it]) => [key, shapeOf(it, [...path, key])]) };
    }
    if (typeof value !== "string" || !value.includes("${")) return { kind: "plain", value };
    try {
      const parts = cut(value, locateAt?.(path) ?? locateWithin(value));
      expressions.push(...parts.filter((part) => typeof part !== "string"));
      const [only] = parts;
      return parts.length === 1 && typeof only === "object"
        ? { kind: "expression", expression: only }
        : { kind: "text", parts };
    } catch (error) {
      if (!(error instanceof ProblemsError)) throw error;
      problems.push(...error.problems);
      return { kind: "plain", value };
    }
  };
  const shape = shapeOf(source, []);
  if (problems.length > 0) throw new ProblemsError(problems);
  return { source, expressions, shape };
}

function cut(text: string, locate: Locate): (string | Expression)[] {
  const parts: (string | Expression)[] = [];
  let from = 0;
  for (let open = text.indexOf("${"); open >= 0; open = text.indexOf("${", from)) {
    const start = open + 2;
    const close = closingBrace(text, start);
    if (close === undefined) {
      const hint = 'close it with "}", or write ${"${"} for the two characters themselves';
      throw new ProblemsError([{ severity: "error", message: '"${" is never closed', hint, at: locate(open, 2) }]);
    }
    const expression = compileExpression(text.slice(start, close), (offset, length) => locate(start + offset, length));
    parts.push(text.slice(from, open), expression);
    from = close + 1;
  }
  return [...parts, text.slice(from)].filter((part) => part !== "");
}

/** Braces of maps and inside strings do not end the expression. */
function closingBrace(text: string, from: number): number | undefined {
  let depth = 0;
  let quote: string | undefined;
  for (let at = from; at < text.length; at++) {
    const character = text[at];
    if (quote !== undefined) {
      if (character === "\\") at++;
      else if (character === quote) quote = undefined;
    } else if (character === '"' || character === "'") quote = character;
    else if (character === "{") depth++;
    else if (character === "}" && depth-- === 0) return at;
  }
  return undefined;
}

export interface RenderOptions {
  /** Applied to every interpolated value. With it, a value that is only `${…}` becomes text too. */
  encode?: (text: string) => string;
  /** Picks expressions to leave out, with the value that holds them. */
  skip?: (expression: Expression) => boolean;
}

/** A value that is only a left-out argument, or that is skipped, is dropped from its map; in a list it is null. */
export function render(
  template: Template,
  names: Names,
  context: Context,
  { encode, skip }: RenderOptions = {},
): Evaluated<Json | undefined> {
  const evaluation = new Evaluation(names, context);
  const textOf = (part: string | Expression): string => {
    if (typeof part === "string") return part;
    const text = asText(toJson(evaluation.value(part.tree, undefined)));
    return encode ? encode(text) : text;
  };
  const fill = (shape: Shape): Json | undefined => {
    switch (shape.kind) {
      case "plain":
        return shape.value;
      case "expression": {
        if (skip?.(shape.expression)) return undefined;
        if (encode) return textOf(shape.expression);
        const reached = evaluation.reach(shape.expression.tree, undefined);
        return reached instanceof OmittedArgument
          ? undefined
          : toJson(reached instanceof Absent ? reached.read() : reached);
      }
      case "text":
        if (shape.parts.some((part) => typeof part !== "string" && skip?.(part))) return undefined;
        return gather(shape.parts, textOf).join("");
      case "list":
        return gather(shape.items, (item) => fill(item) ?? null);
      case "map": {
        const filled = gather(shape.entries, ([key, field]) => [key, fill(field)] as const);
        return Object.fromEntries(filled.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
      }
    }
  };
  return attempt(() => fill(template.shape));
}

/** For messages, which must come out whatever happens: a part that fails shows as "?". */
export function renderText(template: Template, names: Names, context: Context): string {
  const { shape } = template;
  if (shape.kind !== "text" && shape.kind !== "expression") {
    const rendered = render(template, names, context);
    return "error" in rendered ? "?" : asText(rendered.value ?? null);
  }
  const show = (part: string | Expression): string => {
    const evaluated = typeof part === "string" ? { value: part } : evaluate(part, names, context);
    return "error" in evaluated ? "?" : asText(evaluated.value);
  };
  return (shape.kind === "text" ? shape.parts : [shape.expression]).map(show).join("");
}
