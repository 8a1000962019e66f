import { sha256 } from "../../base/json.js";

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

export type Named = { id: string; method: string; path: string };

/** Names each operation for its `operationId`, or else its method and path. No name depends on the order of the file. */
export function toolNamer(operations: readonly Named[]): (operation: Named) => string {
  const claims = new Map<string, Named[]>();
  for (const each of operations) claims.set(plainName(each), [...(claims.get(plainName(each)) ?? []), each]);
  return (operation) => {
    const name = plainName(operation);
    const rivals = claims.get(name) ?? [];
    // An id that needed no change keeps its name when one that did is added beside it.
    const owners = rivals.length === 1 ? rivals : rivals.filter(({ id }) => id === name);
    if (name.length <= MAX_LENGTH && owners.length === 1 && owners[0] === operation) return name;
    const hash = sha256(`${operation.method} ${operation.path}`).slice(0, HASH_LENGTH);
    return `${name.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
  };
}

function plainName({ id, method, path }: Named): string {
  const words = (text: string): string => (text.match(/[\w-]+/g) ?? []).join("_");
  return words(id) || words(`${method.toLowerCase()} ${path}`);
}
