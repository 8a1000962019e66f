import { fail } from "./failure.js";
import type { Value } from "./values.js";

const MAX_RANGE = 100_000;

const isBetween = (n: number | bigint, least: number, most: number): boolean =>
  Number.isInteger(Number(n)) && n >= least && n <= most;

export function range(count: number | bigint): bigint[] {
  if (!isBetween(count, 0, MAX_RANGE)) fail(`range takes a whole number from 0 to ${MAX_RANGE}`);
  return Array.from({ length: Number(count) }, (_, index) => BigInt(index));
}

export function slice(list: Value[], start: number | bigint, end: number | bigint): Value[] {
  if (!isBetween(end, 0, list.length) || !isBetween(start, 0, Number(end))) fail("the slice is out of range");
  return list.slice(Number(start), Number(end));
}
