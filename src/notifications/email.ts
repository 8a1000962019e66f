import { cut, visible } from "../base/visible.js";
import type { PeopleEvent } from "../client/shapes.js";
import { isLoopback } from "../config/read-settings.js";
import type { EmailChannel } from "../config/settings.js";
import { type Channel, DeliveryFailure } from "./channel.js";
import { approvalSections, incidentSections, type Section } from "./sections.js";

const TIMEOUT_MS = 8000;
const MAX_SUBJECT_LENGTH = 150;
const MAX_LINE_LENGTH = 5000;
const MAX_LINES = 200;

/** Plain text only, so that nothing an agent wrote becomes markup. Its link decides nothing without a sign-in. */
export function emailChannel({ smtp, from, to }: EmailChannel): Channel {
  const url = new URL(smtp);
  // Nodemailer takes its options from the query. A password leaves this machine only over TLS, unless the URL says otherwise.
  const requireTLS = url.password !== "" && !isLoopback(url.hostname.replace(/^\[|\]$/g, ""));
  const defaults = {
    requireTLS,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  };
  for (const [name, value] of Object.entries(defaults))
    if (!url.searchParams.has(name)) url.searchParams.set(name, String(value));
  return async ({ id, event, earlier }) => {
    if (event.type === "run.finished") return undefined;
    const { createTransport } = await import("nodemailer");
    const messageId = `<${id}@readback>`;
    const thread = earlier === undefined ? {} : { inReplyTo: earlier, references: earlier };
    const headers = { "Auto-Submitted": "auto-generated" };
    await createTransport(url.href)
      .sendMail({ from, to, messageId, headers, ...thread, ...textOf(event) })
      .catch((error: NodeJS.ErrnoException & { responseCode?: number }) => {
        throw new DeliveryFailure(`SMTP delivery failed: ${error.responseCode ?? error.code ?? "unknown error"}`);
      });
    return messageId;
  };
}

function textOf(event: PeopleEvent): { subject: string; text: string } {
  const { data } = event;
  const [noun, sections] = "votes" in data ? ["Hold", approvalSections(data)] : ["Incident", incidentSections(data)];
  // A mail reader would decode an RFC 2047 encoded word, into line breaks and invisible characters too.
  const summary = visible(data.summary).replaceAll("=?", "= ?");
  return {
    subject: `[Readback] ${noun} ${data.status}: ${cut(summary, MAX_SUBJECT_LENGTH)}`,
    text: [`Open it in Readback: ${data.url}`, ...sections.map(block)].join("\n\n"),
  };
}

function block({ title, lines }: Section): string {
  const shown = lines.slice(0, MAX_LINES).map((line) => cut(line, MAX_LINE_LENGTH));
  const more = lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more lines`] : [];
  return [title, ...[...shown, ...more].map((line) => `  ${line}`)].join("\n");
}
