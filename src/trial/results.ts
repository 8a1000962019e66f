import type { Json } from "../base/json.js";
import type { Outcome } from "../model/receipt.js";
import type { RunFinding } from "../model/run.js";

export type Arm = "guarded" | "baseline";

export const FAULT_KINDS = ["lost_reply", "dropped_write", "unavailable", "rate_limited"] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

export const FAILURE_KINDS = [
  "wrong_value",
  "missing_effect",
  "extra_effect",
  "unrecovered_tool_error",
  "no_action",
  "did_not_finish",
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** One call as the agent made it. */
export type Step = {
  tool: string;
  args: Json;
  effect: "read" | "idempotent_write" | "write";
  /** What the agent was told. */
  answer: string;
  is_error: boolean;
  /** The outcome used for scoring. A call of a tool that the agent does not have has none. */
  outcome?: Outcome;
  /** Whether the guard answered it from an earlier call and sent nothing. */
  repeat: boolean;
  /** Injected into the call itself, one for each send that was hit. */
  faults: FaultKind[];
};

/** How the agent's process ended. It is `silent` if it neither called a tool nor printed anything. */
export type Ending = "exited" | "silent" | "crashed" | "timed_out";

export type AttemptResult = {
  arm: Arm;
  task: string;
  /** Counts from 1. */
  attempt: number;
  passed: boolean;
  /** `clean` if nothing that the agent saw or did revealed the failure. */
  failure: { kind: FailureKind; clean: boolean } | null;
  ending: Ending;
  /** Whether any of its writes still stood at the end, after what was undone. */
  left_changed: boolean;
  cost_usd: number | null;
  duration_ms: number;
  findings: RunFinding[];
  calls: Step[];
  /** The end of what the agent printed. */
  stdout: string;
  stderr: string;
};
