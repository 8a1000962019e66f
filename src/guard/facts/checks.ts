import type { Json } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import { resultValue } from "../../upstream/result.js";
import { type Verification, verifyWrite } from "../../verify/verify-write.js";
import type { FactLoader } from "./loader.js";

/** A write's checks, and a way to read for them. */
export interface CheckContext {
  readonly entry: ToolEntry;
  readonly names: Names;
  readonly facts: FactLoader;
}

/** What checks see as `result`: nothing unless the upstream accepted the write. */
export function resultOf({ delivery, reply }: Call): Json | undefined {
  return delivery === "accepted" && reply ? resultValue(reply) : undefined;
}

/** One fresh read of a write's records. */
export function verifyOnce({ entry, names, facts }: CheckContext, call: Call): Promise<Verification> {
  return facts.evaluate((context) => verifyWrite(entry, names, context, call.evidence), { result: resultOf(call) });
}
