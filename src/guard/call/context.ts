import type { JsonObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { Access } from "../../policy/access.js";
import type { CatalogTool } from "../../policy/catalog.js";
import type { Reading } from "../facts/loader.js";
import type { Caller } from "../request.js";

/** A call in hand, with what was fixed for it when it began. */
export interface Work {
  /** Its `outcome` is at every moment what is true if nothing more happens. */
  call: Call;
  caller: Caller;
  access: Access;
  tool: CatalogTool;
  entry: ToolEntry;
  reading: Reading;
  /** The approval that it is being run on. */
  approval?: Approval | undefined;
  summary?: string;
  meta?: JsonObject | undefined;
  signal?: AbortSignal | undefined;
  peer?: Peer | undefined;
  /** How many of the upstream's questions are waiting for the user. The deadline does not run meanwhile. */
  asking: number;
  /** The agent has been told that time ran out, so it must not be sent any more. */
  overdue?: true;
  /** Set as its hold is written, which may go through even if the store never says so. */
  holding?: true;
  /** Set at the last moment before it is handed to the upstream. */
  leaving?: true;
  /** The earlier call whose answer it is waiting for, as last seen. */
  follows?: Call;
}

/** How a call ends before anything is sent. */
export type Ending = Pick<Call, "outcome"> &
  Partial<Pick<Call, "why" | "reason" | "rules" | "dropped" | "class" | "usage">>;

export const DROPPED: Ending = { outcome: "failed", why: "The call was cancelled.", dropped: true };

/** The answer while a hold may be stored: a person could still set it going, so it has not failed. */
export function perhapsHeld({ call }: Work): Call {
  return { ...call, outcome: "unknown" };
}

export function denial(id: string, message: string, error?: string): Ending {
  return { outcome: "denied", rules: [{ id, then: "deny", message, ...(error !== undefined && { error }) }] };
}

/** A denial is evidence too: the policy did not pass. */
export function finalClaims({ outcome, claims }: Call): Call["claims"] {
  return outcome === "denied" ? { ...claims, safe: false } : claims;
}
