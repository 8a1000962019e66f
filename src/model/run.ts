import type { Json, JsonObject } from "../base/json.js";
import type { Finding, Identity, Outcome } from "./receipt.js";
import type { RunUndo } from "./undo.js";

export type RunFinding = {
  kind: Finding["kind"] | "end_state" | "unknown" | "held" | "withdrawn" | "deferred";
  message: string;
  rule?: string;
  error?: string;
  /** It says only that something could not be read, so the work itself may be right. */
  unreadable?: true;
  call?: string;
  record?: string;
  path?: string;
  expected?: Json;
  actual?: Json;
};

export type RunChange = {
  call: string;
  tool: string;
  outcome: Outcome;
  record?: string;
  path?: string;
  before?: Json;
  after?: Json;
};

export type RunVerdict = {
  passed: boolean;
  findings: RunFinding[];
  calls: number;
  changes: RunChange[];
  /** How many writes were read again, and lookups made for end states. Absent in a verdict of an older release. */
  records_read?: number;
  /** What `on_failure: undo` did. */
  undo?: RunUndo;
  /** What became of the writes, for the customer. Absent in a verdict of an older release. */
  statement?: string;
};

export type Run = {
  id: string;
  agent: Identity;
  /** The user that its terms name. */
  user?: Identity | undefined;
  /** Null for an implicit run. */
  openedBy: string | null;
  tokenHash: string | null;
  /** As the orchestrator sent them. */
  terms: JsonObject;
  state: "open" | "closed" | "finished";
  verdict?: RunVerdict;
  /** Closed, and its holds are left for people to decide. `waitedAt` stays once they have. */
  waiting?: true | undefined;
  waitedAt?: number;
  /** It was closed because its time ran out, and not by its orchestrator. */
  expired?: true | undefined;
  /** While it is being finished: the verdict on which its deferred calls are sent, and the one on which it is undone. */
  checked?: RunVerdict | undefined;
  failed?: RunVerdict | undefined;
  createdAt: number;
  finishedAt?: number;
  /** An implicit run: when it ends unless another call comes. */
  idleAt?: number;
  /** The implicit run that expired into this one, and how far back `history` reaches into it. */
  previous?: { id: string; historyMs: number };
  /** The implicit run that this one expired into. */
  next?: string;
  /** When it is finished without being asked. */
  dueAt: number | null;
};
