import { didYouMean } from "../../base/nearest.js";

const MAX_SHOWN = 8;

export function firstFew(names: readonly string[]): string {
  return [...names.slice(0, MAX_SHOWN), ...(names.length > MAX_SHOWN ? ["…"] : [])].join(", ") || "none";
}

export function nearestOrAll(name: string, names: readonly string[]): string {
  return didYouMean(name, names) ?? `it has ${firstFew(names)}`;
}
