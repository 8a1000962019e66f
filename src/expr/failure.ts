import { type Span, textOf } from "./span.js";

const MAX_QUOTE_LENGTH = 100;

/**
 * Why an evaluation stopped. It is not an Error, because nobody wants its stack and lookups throw one on every first
 * pass. A reason names types, never values: it may be shown to an agent that must not see them.
 */
export class Failure {
  constructor(
    readonly reason: string,
    /** Only an `error` may be overridden, as by the other side of an `||`. */
    readonly kind: "error" | "missing_fact" | "bound" = "error",
    public node?: { span: Span },
  ) {}

  get message(): string {
    const reason = this.reason.replace(/\s+/g, " ");
    if (this.node === undefined) return reason;
    const text = textOf(this.node);
    return `${text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text}: ${reason}`;
  }
}

export function fail(reason: string, node?: { span: Span }): never {
  throw new Failure(reason, "error", node);
}

export function isFailure(thrown: unknown, kind: Failure["kind"]): thrown is Failure {
  return thrown instanceof Failure && thrown.kind === kind;
}

/** Like `map`, but goes on past a missing fact, so that one pass notes them all and they are fetched together. */
export function gather<T, R>(items: readonly T[], compute: (item: T) => R): R[] {
  const results: R[] = [];
  let missing: Failure | undefined;
  for (const item of items) {
    try {
      results.push(compute(item));
    } catch (thrown) {
      if (!isFailure(thrown, "missing_fact")) throw missing ?? thrown;
      missing ??= thrown;
    }
  }
  if (missing) throw missing;
  return results;
}
