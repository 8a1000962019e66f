import { didYouMean } from "../../base/nearest.js";

const MOST_SHOWN = 8;

export function firstFew(names: readonly string[]): string {
  return [...names.slice(0, MOST_SHOWN), ...(names.length > MOST_SHOWN ? ["…"] : [])].join(", ") || "none";
}

export function nearestOrAll(name: string, names: readonly string[]): string {
  return didYouMean(name, names) ?? `it has ${firstFew(names)}`;
}
