import type { JsonObject } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import { replyVars } from "../../upstream/result-readings.js";
import { type Verification, verifyWrite } from "../../verify/verify-write.js";
import type { FactLoader } from "./loader.js";

/** A write's checks, and a way to read for them. */
export interface CheckContext {
  readonly entry: ToolEntry;
  readonly names: Names;
  readonly facts: FactLoader;
}

/** What checks see of the reply: nothing unless the upstream accepted the write. */
export function replyOf({ entry, names }: CheckContext, { delivery, reply }: Call): JsonObject | undefined {
  return delivery === "accepted" && reply ? replyVars(reply, entry, names) : undefined;
}

/** One fresh read of a write's records. */
export function verifyOnce(checks: CheckContext, call: Call): Promise<Verification> {
  const { entry, names, facts } = checks;
  return facts.evaluate((context) => verifyWrite(entry, names, context, call.evidence), {
    reply: replyOf(checks, call),
  });
}
