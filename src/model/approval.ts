import type { JsonObject } from "../base/json.js";
import type { Preview } from "./evidence.js";
import type { Identity, RejectionReason } from "./receipt.js";
import type { RowsSummary } from "./rows.js";

/** One reason for a hold, and who can lift it. With `confirm`, the call's own user can too. */
export type Requirement = { rule: string; message: string; approvers?: string[]; quorum: number; confirm?: true };

/** `namespace` says which issuer and claim gave the name. An identity with a key has none. */
export type Voter = Identity & { namespace?: string | undefined };

export type Vote = {
  by: string;
  namespace?: string | undefined;
  roles: readonly string[];
  /** It is the call's own user's, and so counts only as a confirmation. */
  own?: true;
  decision: "approve" | "reject";
  reason?: string;
  at: number;
};

export type ApprovalStatus = "pending" | "approved" | RejectionReason;

/** Holds no secret argument and no redacted field, so all of it may be shown to an approver. */
export type Approval = {
  id: string;
  call: string;
  run: string;
  agent: string;
  /** The user that its run names. Otherwise the agent is the user. */
  user?: string | undefined;
  tool: string;
  summary: string;
  args: JsonObject;
  requirements: Requirement[];
  previews: Preview[];
  /** For a SQL write, whose first rows are the previews. */
  rows?: RowsSummary | undefined;
  /** The user's last message before the hold. */
  lastSaid?: { text: string; at: number; source?: "hook" | undefined } | undefined;
  /** A digest of the present values in the previews, taken before redaction. */
  seen: string;
  /** A digest of the server and the tool's definition. A hold of store format 1 has none. */
  target?: string;
  votes: Vote[];
  status: ApprovalStatus;
  createdAt: number;
  expiresAt: number;
  decidedAt?: number;
};
