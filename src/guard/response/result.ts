import { extended } from "../../base/extended.js";
import { isObject, type Json } from "../../base/json.js";
import type { ToolResult } from "../../base/mcp.js";
import type { Call } from "../../model/call.js";
import { isSuccess, NOTE_KEY, type Receipt, RECEIPT_KEY } from "../../model/receipt.js";
import { receiptOf } from "../../model/receipt-of.js";
import { redactCall } from "../../redaction/call.js";
import { maskSecrets } from "../../redaction/secrets.js";
import type { GuardDeps } from "../deps.js";
import { failureText, repeatNote, successNotes, type Surroundings, whereToDecide, uncheckedNote } from "./messages.js";
import { agentReceipt, type Audience } from "./receipt.js";

export interface ResultOptions extends Audience, Surroundings {
  /** Whether the tool has an `outputSchema`: clients refuse a success without structured content then. */
  structured: boolean;
  nowMs: number;
  credentials: readonly string[];
}

export function resultOptions(
  { settings, store }: GuardDeps,
  { access, rulebook }: Audience,
  structured: boolean,
): ResultOptions {
  let notifies = false;
  for (const { events } of settings.channels.values()) notifies ||= events.includes("incident.opened");
  return {
    access,
    rulebook,
    structured,
    nowMs: store.now(),
    credentials: settings.secrets,
    notifies,
    whereToDecide: (approval) => whereToDecide(settings, approval),
  };
}

export const textBlock = (text: string): Json => ({ type: "text", text });

/** What the agent is told. */
export function resultFor(call: Call, options: ResultOptions): ToolResult {
  const receipt = agentReceipt(call, options);
  const say = (text: string | undefined): string | undefined =>
    text && maskSecrets(redactCall(call).text(text), options.credentials);
  const repeat = call.repeatOf === undefined ? undefined : repeatNote(call, options.nowMs);
  const words = call.upstreamError && `The system said: ${say(call.upstreamError)}`;
  if (isSuccess(call.outcome) || call.outcome === "deferred") {
    const notes = [...successNotes(call, receipt, say(call.why)), say(uncheckedNote(call)), words];
    return success(
      call,
      receipt,
      repeat,
      maskSecrets(
        notes.flatMap((note) => note || []),
        options.credentials,
      ),
      options,
    );
  }

  const lines = [repeat, ...failureText(call, receipt, say(call.why), options), words].filter(Boolean);
  const failure = { content: [textBlock(lines.join("\n"))], isError: true, _meta: { [RECEIPT_KEY]: receipt } };
  return maskSecrets(failure, options.credentials);
}

function success(
  call: Call,
  receipt: Receipt,
  repeat: string | undefined,
  notes: string[],
  { structured }: ResultOptions,
): ToolResult {
  const reply = call.delivery === "accepted" && call.reply ? redactCall(call).result(call.reply) : { content: [] };
  const result: ToolResult = extended(reply, { _meta: extended(reply._meta ?? {}, { [RECEIPT_KEY]: receipt }) });
  // An adapter's `errors` can find that what the upstream calls an error is none.
  if (result.isError) result.isError = false;
  const note = notes.join(" ");
  if (repeat === undefined && note === "") return result;

  result.content = [
    ...(repeat ? [textBlock(repeat)] : []),
    ...(reply.content ?? []),
    ...(note ? [textBlock(note)] : []),
  ];
  const data = result.structuredContent ?? (structured ? {} : undefined);
  if (isObject(data)) result.structuredContent = { ...data, [NOTE_KEY]: [repeat, note].filter(Boolean).join(" ") };
  return result;
}

/** For a trial's baseline: the upstream's own reply. */
export function unguardedResult(call: Call): ToolResult {
  const text = call.upstreamError ?? call.why ?? "The call failed.";
  const reply = call.reply ?? { content: [textBlock(text)], isError: true };
  return { ...reply, _meta: { ...call.reply?._meta, [RECEIPT_KEY]: receiptOf(call) } };
}
