import { InvalidArgumentError, Option } from "commander";
import { visibleLines } from "../base/visible.js";

export const configOption = (): Option =>
  new Option("-c, --config <file>", "the configuration file").default("./readback.yaml");

export const jsonOption = (): Option => new Option("--json", "print JSON");

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

/** Parses an option that counts from 1. */
export function countUpTo(limit: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= limit) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${limit}.`);
  };
}

/** Commands compute a value, then print it as text or as JSON. */
export function report<T>(value: T, json: boolean | undefined, asText: (value: T) => string): void {
  process.stdout.write(`${json ? visibleLines(JSON.stringify(value, null, 2)) : asText(value)}\n`);
}
