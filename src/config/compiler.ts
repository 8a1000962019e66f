import type { Json, JsonObject } from "../base/json.js";
import { type Position, ProblemsError } from "../base/problem.js";
import { compileExpression } from "../expr/compile.js";
import { lookupsOf } from "../expr/mentions.js";
import { unknownNames } from "../expr/names.js";
import { compileTemplate } from "../expr/template.js";
import type { Definition, Expression, Names, Template } from "../expr/types.js";
import type { Document, Origin } from "./document.js";
import type { Pattern } from "./rulebook.js";
import type { Path } from "./schema-issues.js";

export type Source = string | JsonObject;
type Vars = readonly string[];

export const RUN_VARS: Vars = ["agent", "user", "run", "history"];
export const CALL_VARS: Vars = ["args", "tool", ...RUN_VARS];

/** Compiles the expressions of one file. Errors are added to the file's problems, and compiling continues. */
export class Compiler {
  constructor(
    private readonly origin: Origin,
    readonly names: Names,
  ) {}

  at(path: Path): Position {
    return this.origin.at(path);
  }

  expression(path: Path, source: Source, vars: Vars): Expression {
    const expression = compiled(this.origin, path, source);
    this.origin.problems.push(...unknownNames(expression, this.names, vars));
    return expression;
  }

  optional(path: Path, source: Source | undefined, vars: Vars): Expression | undefined {
    return source === undefined ? undefined : this.expression(path, source, vars);
  }

  /** An expression that has to ask a system of record. One over the call alone would prove nothing. */
  read(path: Path, source: Source, vars: Vars): Expression {
    const known = this.origin.problems.length;
    const read = this.expression(path, source, vars);
    if (this.origin.problems.length === known && read.source === source && lookupsOf(read, this.names).length === 0) {
      const hint = "call one, as in ticket(args.id)";
      this.origin.problems.push({ severity: "error", message: "this read calls no lookup", hint, at: this.at(path) });
    }
    return read;
  }

  template(path: Path, source: Json, vars: Vars): Template {
    const compile = (): Template => compileTemplate(source, (inner) => this.origin.locate([...path, ...inner]));
    const template = collectProblems(this.origin, compile) ?? compileTemplate(null);
    this.origin.problems.push(...template.expressions.flatMap((each) => unknownNames(each, this.names, vars)));
    return template;
  }

  optionalTemplate(path: Path, source: Json | undefined, vars: Vars): Template | undefined {
    return source === undefined ? undefined : this.template(path, source, vars);
  }

  patterns(path: Path, texts: readonly string[]): Pattern[] {
    return texts.map((text, index) => ({ text, at: this.at([...path, index]) }));
  }
}

export function parseSignature(signature: string): { name: string; params: string[] | undefined } {
  const [name = "", ...params] = signature.match(/\w+/g) ?? [];
  return { name, params: signature.includes("(") ? params : undefined };
}

/** A compiler that knows the file's `let`s. `vars` is all that any user of them may see. */
export function withLets(
  document: Document,
  sources: Record<string, Source>,
  known: Omit<Names, "lets">,
  vars: Vars,
): Compiler {
  const lets = new Map<string, Definition>();
  for (const [signature, source] of Object.entries(sources)) {
    const path = ["let", signature];
    const { name, params } = parseSignature(signature);
    if (lets.has(name)) document.report(path, `"${name}" is defined twice`, "rename one", document.keyAt(path));
    lets.set(name, { name, params, body: compiled(document, path, source) });
  }
  const names = { ...known, lets };
  for (const { params = [], body } of lets.values()) {
    document.problems.push(...unknownNames(body, names, [...vars, ...params]));
  }
  return new Compiler(document, names);
}

/** A broken expression is replaced by a harmless one. It never runs, because its file is refused. */
function compiled(origin: Origin, path: Path, source: Source): Expression {
  return collectProblems(origin, () => compileExpression(source, origin.locate(path))) ?? compileExpression("null");
}

/** Adds to `problems` whatever `attempt` throws as a ProblemsError. */
export function collectProblems<T>({ problems }: Pick<Origin, "problems">, attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    problems.push(...error.problems);
    return undefined;
  }
}
