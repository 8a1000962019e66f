import type { Approval } from "../model/approval.js";
import type { Incident } from "../model/incident.js";
import type { Tx } from "../store/transaction.js";

export type Announcement =
  | { type: "approval.requested" | "approval.decided"; approval: Approval }
  | { type: "incident.opened" | "incident.resolved"; incident: Incident };

/** Notifies the channels of a hold or an incident, if and only if `tx` commits. */
export interface Announcer {
  announce(tx: Tx, event: Announcement): Promise<void>;
}
