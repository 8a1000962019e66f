import { canonical, type Json } from "../base/json.js";

/** Whether each expected item can be paired with an actual one of its own. An item may fit several, so pairs are revised. */
export function pairsInAnyOrder(expected: Json[], actual: Json[], fits: (a: Json, b: Json) => boolean): boolean {
  if (expected.length !== actual.length) return false;
  // Sorted, most lists pair off at the first try.
  const [wanted, found] = [sorted(expected), sorted(actual)];
  const partners = new Map<number, number>();
  function place(index: number, tried: Set<number>): boolean {
    for (let step = 0; step < found.length; step++) {
      const at = (index + step) % found.length;
      if (tried.has(at) || !fits(wanted[index] ?? null, found[at] ?? null)) continue;
      tried.add(at);
      const partner = partners.get(at);
      if (partner !== undefined && !place(partner, tried)) continue;
      partners.set(at, index);
      return true;
    }
    return false;
  }
  return wanted.every((_, index) => place(index, new Set()));
}

function sorted(items: Json[]): Json[] {
  const keyed = items.map((item) => ({ item, key: canonical(item) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
}
