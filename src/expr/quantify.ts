import { Failure } from "./failure.js";

/**
 * `exists` (where true decides) and `all` (where false does). An item that decides overrides another's error, but
 * never a missing fact: the loop goes on only to note the facts that the other items need.
 */
export function quantify<T>(
  items: readonly T[],
  decisive: boolean,
  test: (item: T) => boolean,
  error?: Failure,
): boolean {
  let missing: Failure | undefined;
  let decided = false;
  for (const item of items) {
    try {
      decided = test(item) === decisive;
    } catch (thrown) {
      if (!(thrown instanceof Failure) || thrown.kind === "bound") throw thrown;
      if (thrown.kind === "missing_fact") missing ??= thrown;
      else error ??= thrown;
    }
    if (decided) break;
  }
  if (missing) throw missing;
  if (decided) return decisive;
  if (error) throw error;
  return !decisive;
}
