import type { Finding, Resolution } from "./receipt.js";
import type { RunFinding } from "./run.js";

export type IncidentKind = "mismatch" | "unknown" | "recheck_failed" | "not_run" | "run_failed" | "drift";

/** Incidents of one upstream that follow each other closely. `id` is the first's, and `count` includes this one. */
export type Outage = { id: string; upstream: string; since: number; count: number };

/** Holds no secret argument and no redacted field. */
export type Incident = {
  id: string;
  kind: IncidentKind;
  status: "open" | "resolved";
  /** A call's id, a run's id, `refusals:` and a tool, or for drift the tool and a digest of its new definition. */
  about: string;
  summary: string;
  call?: string;
  /** All the calls that share it, if it is about the errors of one tool. `call` is the first. */
  calls?: string[];
  run?: string;
  agent?: string;
  tool?: string;
  outage?: Outage;
  findings: (Finding | RunFinding)[];
  createdAt: number;
  resolvedAt?: number;
  /** `cleared` if no person was needed: a read, a later write or a new pin closed it. */
  resolution?: Resolution | "cleared";
  resolvedBy?: string;
  reason?: string;
};
