import { Option } from "commander";
import { visibleLines } from "../base/visible.js";

export const configOption = (): Option =>
  new Option("-c, --config <file>", "the operator's file").default("./readback.yaml");

export const jsonOption = (): Option => new Option("--json", "print JSON");

/** Commands compute a value, then print it as text or as JSON. */
export function report<T>(value: T, json: boolean | undefined, asText: (value: T) => string): void {
  process.stdout.write(`${json ? visibleLines(JSON.stringify(value, null, 2)) : asText(value)}\n`);
}
