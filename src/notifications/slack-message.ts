import type { JsonObject } from "../base/json.js";
import { cut, visible } from "../base/visible.js";
import type { Approval, PeopleEvent } from "../client/shapes.js";
import { approvalSections, incidentSections, type Section } from "./sections.js";

// Slack takes 3,000 characters in a section, and has refused messages of about 13,000 in all. A hold has five sections.
const ARGUMENTS_LENGTH = 3000;
const SECTION_LENGTH = 1500;
const CONFIRM_LENGTH = 300;
const MIN_LINE_LENGTH = 120;

const HEADINGS: Record<Approval["status"], string> = {
  pending: "Approval needed",
  approved: "Approved",
  refused: "Rejected",
  expired: "Expired with no decision",
  stale: "Not run: the record or the tool changed after it was shown",
  withdrawn: "Withdrawn",
};

export type SlackMessage = { text: string; blocks: JsonObject[] };

export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

const plain = (text: string): JsonObject => ({ type: "plain_text", text, emoji: false });
const markup = (text: string): JsonObject => ({ type: "mrkdwn", text, verbatim: true });

/** Slack's limits count the escapes, but a cut must not fall inside one. */
function escapeWithin(text: string, maxLength: number): string {
  for (let room = maxLength; ; room = Math.floor(room * 0.9)) {
    const escaped = escapeMarkup(cut(text, room));
    if (escaped.length <= maxLength) return escaped;
  }
}

/** Long lines are truncated first, so that one long value cannot push the others out. */
function fit({ title, lines }: Section): { title: string; text: string; whole: boolean } {
  const maxLength = title === "Arguments" ? ARGUMENTS_LENGTH : SECTION_LENGTH;
  const escaped = lines.map(escapeMarkup);
  if (escaped.join("\n").length <= maxLength) return { title, text: escaped.join("\n"), whole: true };

  const note = (count: number): string => `… [${count} more lines not shown]`;
  let room = maxLength - note(lines.length).length;
  const long = escaped.filter((line) => line.length > MIN_LINE_LENGTH).length;
  const takenByShort = escaped.reduce((sum, { length }) => sum + 1 + (length > MIN_LINE_LENGTH ? 0 : length), 0);
  const share = Math.max(MIN_LINE_LENGTH, Math.floor((room - takenByShort) / Math.max(long, 1)));
  const shown: string[] = [];
  for (const line of lines) {
    const text = escapeWithin(line, share);
    room -= text.length + 1;
    if (room < 0) break;
    shown.push(text);
  }
  if (shown.length < lines.length) shown.push(note(lines.length - shown.length));
  return { title, text: shown.join("\n"), whole: false };
}

function buttons(channel: string, { id, summary }: Approval, whole: boolean): JsonObject {
  const subject = escapeWithin(visible(summary.trim() || id), CONFIRM_LENGTH);
  const button = (label: string, style: string): JsonObject => ({
    type: "button",
    action_id: label.toLowerCase(),
    text: plain(label),
    style,
    value: id,
  });
  // A new message moves the older ones under the pointer, so no single click decides.
  const confirm = (title: string, text: string, yes: string): JsonObject => ({
    confirm: { title: plain(title), text: plain(text), confirm: plain(yes), deny: plain("Go back") },
  });
  const approving = whole
    ? confirm("Approve this call?", subject, "Approve")
    : confirm(
        "Part of this call is not shown",
        "It is too long for Slack. The link in the message shows all of it.",
        "Approve anyway",
      );
  const elements = [
    { ...button("Approve", "primary"), ...approving },
    { ...button("Reject", "danger"), ...confirm("Reject this call?", subject, "Reject") },
  ];
  return { type: "actions", block_id: channel, elements };
}

function headingOf(event: PeopleEvent): string {
  if (isAboutHold(event)) return HEADINGS[event.data.status];
  return event.data.status === "open" ? "Incident" : "Incident resolved";
}

function isAboutHold(event: PeopleEvent): event is Extract<PeopleEvent, { data: Approval }> {
  return event.type.startsWith("approval.");
}

/** Only a heading and a link. It has no buttons, since it shows nothing to decide from. */
export function bareMessage(event: PeopleEvent): SlackMessage {
  const text = headingOf(event);
  const link = markup(`<${escapeMarkup(event.data.url)}|Open ${event.data.id} in Readback>`);
  const blocks: JsonObject[] = [
    { type: "header", text: plain(text) },
    { type: "context", elements: [link] },
  ];
  return { text, blocks };
}

/** Markup is used only for our own words: all that comes from a call is plain text. */
export function fullMessage(event: PeopleEvent, channel: string): SlackMessage {
  const { text, blocks } = bareMessage(event);
  const sections = (isAboutHold(event) ? approvalSections(event.data) : incidentSections(event.data)).map(fit);
  for (const section of sections) {
    blocks.push({ type: "context", elements: [markup(`*${section.title}*`)] });
    blocks.push({ type: "section", text: plain(section.text) });
  }
  const whole = sections.every((section) => section.whole);
  if (isAboutHold(event) && event.data.status === "pending") blocks.push(buttons(channel, event.data, whole));
  return { text, blocks };
}
