import { fail } from "./failure.js";
import { describe, type Duration, type Fields, type Kind, kindOf, type Optional, type Value } from "./values.js";

/** What a built-in function can ask for, and what it is then given. */
interface Params {
  any: Value;
  bool: boolean;
  number: number | bigint;
  string: string;
  list: Value[];
  map: Fields;
  timestamp: Date;
  time: Date | string;
  duration: Duration;
  optional: Optional;
}
export type Param = keyof Params;

export interface Overload {
  /** A method's receiver comes first. */
  params: readonly Param[];
  /** Whether the last parameter may be repeated. */
  repeats: boolean;
  returns: Kind | "any";
  run: (args: Value[]) => Value;
}

export type Builtins = ReadonlyMap<string, readonly Overload[]>;

export function overload<const P extends readonly Param[]>(
  params: P,
  returns: Overload["returns"],
  run: (...args: { -readonly [I in keyof P]: Params[P[I]] }) => Value,
): Overload {
  // `invoke` has matched the arguments to `params`.
  return { params, repeats: false, returns, run: (args) => run(...(args as Parameters<typeof run>)) };
}

export function repeating<P extends Param>(
  param: P,
  returns: Overload["returns"],
  run: (args: Params[P][]) => Value,
): Overload {
  return { params: [param], repeats: true, returns, run: (args) => run(args as Params[P][]) };
}

export function takes({ params, repeats }: Overload, count: number): boolean {
  return repeats ? count >= params.length : count === params.length;
}

export function acceptsAt({ params }: Overload, index: number, kind: Kind): boolean {
  const param = params[Math.min(index, params.length - 1)];
  if (param === "number") return kind === "int" || kind === "double";
  if (param === "time") return kind === "timestamp" || kind === "string";
  return param === "any" || param === kind;
}

export function invoke(name: string, overloads: readonly Overload[], args: Value[]): Value {
  const match = overloads.find(
    (one) => takes(one, args.length) && args.every((arg, index) => acceptsAt(one, index, kindOf(arg))),
  );
  return match ? match.run(args) : fail(`${name} does not work on ${args.map(describe).join(" and ") || "nothing"}`);
}
