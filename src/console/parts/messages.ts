import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { Message } from "../../model/message.js";
import { type Content, html } from "../html.js";
import { card, type Step } from "./blocks.js";
import { value } from "./values.js";
import { ago, timeOfDay } from "./words.js";

const MAX_SHOWN_CHARS = 4000;
const FROM_HOOK = "Recorded by the client's hook, which an agent with a shell can forge.";

function quoted({ text, source }: { text: string; source?: "hook" | undefined }): Content {
  const caution = source === "hook" && html`<p class="muted">${FROM_HOOK}</p>`;
  return [html`<div>${value(text, MAX_SHOWN_CHARS)}</div>`, caution];
}

function messageStep(message: Message): Step {
  return {
    look: { tone: "plain", icon: message.role === "user" ? "forward" : "back" },
    title: message.role === "user" ? "The user said" : "The agent said",
    detail: quoted(message),
    beside: timeOfDay(message.at),
  };
}

/** One page of a run's calls, each followed by what was said after it. */
export function withMessages(
  calls: readonly Call[],
  messages: readonly Message[],
  isFirstPage: boolean,
  stepOf: (call: Call) => Step,
): Step[] {
  const ids = new Set(calls.map(({ id }) => id));
  const isOpening = ({ after, at }: Message): boolean =>
    after === undefined || (!ids.has(after) && at <= (calls[0]?.createdAt ?? Infinity));
  return [
    ...(isFirstPage ? messages.filter(isOpening).map(messageStep) : []),
    ...calls.flatMap((call) => [stepOf(call), ...messages.filter(({ after }) => after === call.id).map(messageStep)]),
  ];
}

export function lastSaidCard({ lastSaid }: Approval, nowMs: number): Content {
  return (
    lastSaid &&
    card(
      "What the user last said",
      html`<div class="padded">${quoted(lastSaid)}</div>`,
      html`<span class="muted">${ago(lastSaid.at, nowMs)}</span>`,
    )
  );
}

export function statementCard(statement: string | undefined): Content {
  const sentences = statement?.split("\n").map((sentence) => html`<p>${sentence}</p>`);
  return sentences && card("Statement", html`<div class="padded">${sentences}</div>`);
}
