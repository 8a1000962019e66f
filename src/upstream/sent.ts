import type { ToolResult } from "../base/mcp.js";
import { cut } from "../base/visible.js";
import type { Call } from "../model/call.js";
import type { ErrorClass } from "../model/receipt.js";
import { maskSecrets } from "../redaction/secrets.js";
import { wordsOf } from "./attempt.js";
import type { Attempt } from "./connection.js";
import { retryAfterIn } from "./errors/text.js";

export type Delivery = "never_left" | "accepted" | "refused" | "doubtful";

/** How a call to an upstream ended, over all its attempts. */
export interface Sent {
  tries: Call["attempts"];
  class: ErrorClass;
  delivery: Delivery;
  reply?: ToolResult;
  /** The upstream's own words on a failure, with secrets masked. */
  words: string;
  retryAfterMs?: number;
}

const WORDS_LENGTH = 8000;
const DETAIL_LENGTH = 300;
const WEIGHT: readonly Delivery[] = ["never_left", "refused", "doubtful", "accepted"];

export const isAccepted = (kind: ErrorClass): boolean => kind === "ok" || kind === "empty";
export const mayHaveApplied = (kind: ErrorClass): boolean =>
  kind === "unavailable" || kind === "timeout" || kind === "internal";

function deliveryOf(attempt: Attempt, kind: ErrorClass): Delivery {
  if (attempt.end === "never_left") return "never_left";
  if (isAccepted(kind)) return "accepted";
  return mayHaveApplied(kind) ? "doubtful" : "refused";
}

/** The call as it stands after one more attempt. A refusal does not undo the doubt of an earlier attempt. */
export function withAttempt(
  earlier: Sent | undefined,
  attempt: Attempt,
  timing: { at: number; tookMs: number; class: ErrorClass },
  secrets: readonly string[],
): Sent {
  const own = deliveryOf(attempt, timing.class);
  const delivery = earlier && WEIGHT.indexOf(earlier.delivery) > WEIGHT.indexOf(own) ? earlier.delivery : own;
  const tries = (detail?: string): Sent["tries"] => [
    ...(earlier?.tries ?? []),
    { end: attempt.end, ...timing, ...(detail && { detail }) },
  ];
  const failed = attempt.end !== "answered" || Boolean(attempt.result.isError);
  if (own === "accepted" && !failed)
    return { tries: tries(), class: timing.class, delivery, reply: attempt.result, words: "" };

  const words = cut(maskSecrets(wordsOf(attempt), secrets), WORDS_LENGTH);
  // The adapter says that this error is a success.
  if (own === "accepted")
    return {
      tries: tries(),
      class: timing.class,
      delivery,
      reply: { content: [{ type: "text", text: words }] },
      words: "",
    };
  const retryAfterMs = (attempt.end === "http_error" ? attempt.retryAfterMs : undefined) ?? retryAfterIn(words);
  return {
    tries: tries(cut(words, DETAIL_LENGTH)),
    class: timing.class,
    delivery,
    words,
    ...(attempt.end === "answered" && { reply: maskSecrets(attempt.result, secrets) as ToolResult }),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}
