import type { Approval } from "../model/approval.js";
import type { Incident } from "../model/incident.js";
import type { Run } from "../model/run.js";
import type { Tx } from "../store/transaction.js";

export type Announcement =
  | { type: "approval.requested" | "approval.decided"; approval: Approval }
  | { type: "incident.opened" | "incident.resolved"; incident: Incident }
  | { type: "run.finished"; run: Run };

/** Notifies the channels of a hold, an incident or a run's verdict, if and only if `tx` commits. */
export interface Announcer {
  announce(tx: Tx, event: Announcement): Promise<void>;
}
