import type { EarlyResult } from "../../model/call.js";

export const CANCELLED: EarlyResult = { outcome: "failed", why: "The call was cancelled.", dropped: true };

/** A denial that comes from the proxy and not from a policy. `id` stands in the receipt's `rules`. */
export function denial(id: string, message: string, error?: string): EarlyResult {
  return { outcome: "denied", rules: [{ id, then: "deny", message, ...(error !== undefined && { error }) }] };
}
