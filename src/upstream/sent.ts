import type { ToolResult } from "../base/mcp.js";
import { cut } from "../base/visible.js";
import type { Call } from "../model/call.js";
import type { ErrorClass } from "../model/receipt.js";
import { maskSecrets } from "../redaction/secrets.js";
import { wordsOf } from "./attempt.js";
import type { Classified } from "./classify.js";
import type { Attempt } from "./connection.js";
import { retryAfterIn } from "./errors/text.js";

export type Delivery = "never_left" | "accepted" | "refused" | "doubtful";

/** How a call to an upstream ended, over all its attempts. */
export interface Sent {
  tries: Call["attempts"];
  class: ErrorClass;
  delivery: Delivery;
  /** An attempt's error read as a refusal, and nothing but its wording says that it was one. */
  refusalUnproved?: true;
  /** The adapter gave the last attempt its class. */
  byAdapter?: true;
  /** The HTTP status of the last attempt, if it failed with one or with one as its JSON-RPC code. */
  status?: number;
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

function statusOf(attempt: Attempt): number | undefined {
  if (attempt.end === "http_error") return attempt.status;
  const code = attempt.end === "rpc_error" ? attempt.error.code : 0;
  return code >= 400 && code < 600 ? code : undefined;
}

/** The call as it stands after one more attempt. A refusal does not undo the doubt of an earlier attempt. */
export function withAttempt(
  earlier: Sent | undefined,
  attempt: Attempt,
  { byAdapter, provesRefusal, ...timing }: Classified & { at: number; tookMs: number },
  secrets: readonly string[],
): Sent {
  const own = deliveryOf(attempt, timing.class);
  const delivery = earlier && WEIGHT.indexOf(earlier.delivery) > WEIGHT.indexOf(own) ? earlier.delivery : own;
  const tries = (detail?: string): Sent["tries"] => [
    ...(earlier?.tries ?? []),
    { end: attempt.end, ...timing, ...(detail && { detail }) },
  ];
  const source = byAdapter && { byAdapter };
  const failed = attempt.end !== "answered" || Boolean(attempt.result.isError);
  if (own === "accepted" && !failed)
    return { tries: tries(), class: timing.class, delivery, reply: attempt.result, words: "", ...source };

  const words = cut(maskSecrets(wordsOf(attempt), secrets), WORDS_LENGTH);
  // The adapter says that this error is a success.
  if (own === "accepted")
    return {
      tries: tries(),
      class: timing.class,
      delivery,
      reply: { content: [{ type: "text", text: words }] },
      words: "",
      ...source,
    };
  const status = statusOf(attempt);
  const retryAfterMs = (attempt.end === "http_error" ? attempt.retryAfterMs : undefined) ?? retryAfterIn(words);
  return {
    tries: tries(cut(words, DETAIL_LENGTH)),
    class: timing.class,
    delivery,
    words,
    ...source,
    ...((earlier?.refusalUnproved || (own === "refused" && !provesRefusal)) && { refusalUnproved: true }),
    ...(status !== undefined && { status }),
    ...(attempt.end === "answered" && { reply: maskSecrets(attempt.result, secrets) as ToolResult }),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}
