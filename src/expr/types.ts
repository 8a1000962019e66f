import type { Json, JsonObject } from "../base/json.js";
import type { Position } from "../base/problem.js";
import type { Facts } from "./facts.js";
import type { Node } from "./tree.js";

/** Turns a range of an expression's or template's text into a place in its file. */
export type Locate = (offset: number, length: number) => Position;

/** A compiled CEL string or JSON Logic object. */
export interface Expression {
  readonly source: string | JsonObject;
  readonly locate: Locate | undefined;
  /** The free names and the plain functions in its own text, such as `args`, `history` or a `let`. */
  readonly mentions: ReadonlySet<string>;
  readonly tree: Node;
}

/** Data whose strings may hold `${…}`. */
export interface Template {
  readonly source: Json;
  /** Every expression in it. */
  readonly expressions: readonly Expression[];
  readonly shape: Shape;
}

/** A template's data, with each string cut into its plain parts and its expressions. */
export type Shape =
  | { kind: "plain"; value: Json }
  | { kind: "expression"; expression: Expression }
  | { kind: "text"; parts: (string | Expression)[] }
  | { kind: "list"; items: Shape[] }
  | { kind: "map"; entries: [string, Shape][] };

/** A `let`: a named value, or with parameters a function. */
export interface Definition {
  readonly name: string;
  readonly params: readonly string[] | undefined;
  readonly body: Expression;
}

/** What the expressions of one file can name. */
export interface Names {
  readonly lets: ReadonlyMap<string, Definition>;
  /** Each upstream's lookups, with their parameters. */
  readonly lookups: ReadonlyMap<string, ReadonlyMap<string, readonly string[]>>;
  /** In an adapter: the upstream whose lookups need no prefix. */
  readonly home?: string;
}

/** All that an evaluation may depend on, apart from the file's own names. */
export interface Context {
  /** `args`, `tool`, `agent`, `run` and, where they apply, `item`, `result`, `before`, `after` or parameters. */
  readonly vars: Readonly<Record<string, Json>>;
  readonly nowMs: number;
  readonly facts: Facts;
  /** The called tool's input schema, which says what a left-out argument reads as. */
  readonly argsSchema?: JsonObject;
  /** How many steps of list macros and `let` calls one evaluation may take. */
  readonly maxSteps: number;
  /** Takes two numbers that differ only by rounding for one, since a system of record may count in decimals. */
  readonly forgivesRounding?: boolean;
  /** Leaves out of `messages` those that came through `readback hook`. */
  readonly hidesHookMessages?: boolean;
}

export type Evaluated<T = Json> = { value: T } | { error: string };

/** What a `read` expression denotes, whatever its spelling. */
export interface Target {
  /** Its outermost lookup with the arguments filled in. Numbers are written as strings: `desk.ticket("17")`. */
  record: string;
  /** That lookup, as `upstream.name`, and its arguments. */
  lookup: string;
  args: Json[];
  /** What tells two reads of one record apart; empty if the read is the lookup itself. */
  part: string;
}
