import { type ChannelSettings, EVENT_TYPES, type EventType, type Settings } from "../config/settings.js";
import type { Announcement } from "./announcer.js";
import { bindingRequirements } from "./binding.js";

const OPENED_BY: Partial<Record<EventType, EventType>> = {
  "approval.decided": "approval.requested",
  "incident.resolved": "incident.opened",
};

export const isClosing = (type: EventType): boolean => type in OPENED_BY || type === "run.finished";

export function isSubscribed(
  channel: ChannelSettings,
  event: Announcement,
  identities: Settings["identities"],
): boolean {
  // A Slack message must lose its buttons or its alert once the hold or incident is closed.
  const updates = channel.kind === "slack" && channel.events.some((type) => type === OPENED_BY[event.type]);
  if (!updates && !channel.events.includes(event.type)) return false;
  // It is for programs. A webhook that does not name it hears only of runs whose orchestrator has no verdict yet.
  // One with a template does not, since a run has none of the fields that holds and incidents share.
  if ("run" in event)
    return (
      channel.kind === "webhook" &&
      (channel.events !== EVENT_TYPES || (!channel.template && event.run.waitedAt !== undefined))
    );

  const { roles } = channel;
  if (roles === undefined || "incident" in event) return true;
  const isAmongRoles = (approver: string): boolean =>
    [approver, ...(identities.get(approver)?.roles ?? [])].some((name) => roles.includes(name));
  return bindingRequirements(event.approval.requirements).some(
    ({ approvers }) => approvers?.some(isAmongRoles) ?? true,
  );
}
