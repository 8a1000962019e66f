import type { Json, JsonObject } from "../base/json.js";
import type { Adapter } from "../config/rulebook.js";
import { condition } from "../expr/evaluate.js";
import { Facts } from "../expr/facts.js";
import { usageOf } from "../expr/usage.js";
import type { ErrorClass } from "../model/receipt.js";
import { wordsOf } from "./attempt.js";
import type { Attempt, Connection } from "./connection.js";
import { classOfRpcCode, classOfStatus } from "./errors/codes.js";
import { isEmpty } from "./errors/empty.js";
import { provesRefusal } from "./errors/proof-of-refusal.js";
import { classOfText } from "./errors/text.js";
import { dataInReply, jsonOrText, resultText, resultValue } from "./result.js";

export interface ClassifyContext {
  adapter: Pick<Adapter, "errors" | "names">;
  kind: Connection["kind"];
  /** The call that was answered. */
  call: { tool: string; args: JsonObject };
  nowMs: number;
  maxSteps: number;
}

export interface Classified {
  class: ErrorClass;
  /** An entry of the adapter's `errors` gave the class, so it is no guess. */
  byAdapter: boolean;
  /** If the class is a refusal's, the tool is known to have done nothing. */
  provesRefusal: boolean;
}

/** The adapter's `errors` decide first, then the structure of the reply, then its words. */
export function classify(attempt: Attempt, circumstances: ClassifyContext): Classified {
  const { kind } = circumstances;
  // An HTTP failure of the MCP link may come from a gateway, after the write: no adapter may call that a refusal.
  const stated = attempt.end === "http_error" && kind === "mcp" ? undefined : matchingEntry(attempt, circumstances);
  const found = stated?.class ?? builtInClass(attempt, kind);
  const byAdapter = stated !== undefined && !stated.guess;
  const failed = found !== "ok" && found !== "empty";
  return { class: found, byAdapter, provesRefusal: failed && provesRefusal(attempt, kind, byAdapter) };
}

export function builtInClass(attempt: Attempt, kind: Connection["kind"] = "mcp"): ErrorClass {
  switch (attempt.end) {
    case "timed_out":
      return "timeout";
    case "never_left":
      if (attempt.noCredential) return "unauthorized";
      return attempt.unusable ? "invalid_arguments" : "unavailable";
    case "lost":
      return attempt.unusable ? "internal" : "unavailable";
    case "http_error": {
      const found = classOfText(attempt.body, attempt.status) ?? classOfStatus(attempt.status);
      // What an MCP endpoint cannot find is itself, not a record.
      return kind === "mcp" && found === "not_found" ? "unavailable" : found;
    }
    case "rpc_error":
      return classOfRpc(attempt.error.code, wordsOf(attempt));
    case "answered": {
      // Alarming words inside a success are data.
      if (!attempt.result.isError) return isEmpty(attempt.result) ? "empty" : "ok";
      const { structuredContent } = attempt.result;
      const words = wordsOf(attempt);
      const [, code] = /^MCP error (-\d+)/.exec(words) ?? [];
      const fromStructure =
        structuredContent === undefined ? undefined : classOfText(JSON.stringify(structuredContent));
      return fromStructure ?? classOfRpc(Number(code), words);
    }
  }
}

function classOfRpc(code: number, words: string): ErrorClass {
  // The SDKs check a tool's output after it has run, and blame the parameters.
  if (/Output validation error|Invalid tools\/call result/.test(words)) return "internal";
  const said = classOfText(words, code >= 400 && code < 600 ? code : undefined);
  // Servers use these two for any refusal, and the protocol itself uses -32602 for a missing resource.
  const refusal = said === "not_found" || said === "unauthorized" || said === "precondition_failed";
  if (refusal && (code === -32600 || code === -32602)) return said;
  return classOfRpcCode(code) ?? said ?? (code === -32002 ? "not_found" : "internal");
}

function matchingEntry(
  attempt: Attempt,
  { adapter, call, nowMs, maxSteps }: ClassifyContext,
): Adapter["errors"][number] | undefined {
  const result = adapter.errors.length === 0 ? undefined : resultOf(attempt);
  if (result === undefined) return undefined;
  const reply = attempt.end === "answered" ? attempt.result : undefined;
  const data = reply && typeof result === "string" ? (dataInReply(reply) ?? result) : result;
  const text = reply ? resultText(reply) : wordsOf(attempt);
  return adapter.errors.find(({ when }) => {
    const wantsData = data !== result && usageOf("result", [when], adapter.names).structured;
    const vars = {
      ...call,
      is_error: attempt.end !== "answered" || attempt.result.isError === true,
      result: wantsData ? data : result,
      result_text: text,
    };
    const holds = condition(when, adapter.names, { vars, nowMs, facts: new Facts(), maxSteps });
    return "value" in holds && holds.value;
  });
}

/** Where nothing came back, no adapter can know better. */
function resultOf(attempt: Attempt): Json | undefined {
  switch (attempt.end) {
    case "answered":
      return resultValue(attempt.result);
    case "rpc_error":
      return { error: attempt.error.message, code: attempt.error.code, data: attempt.error.data ?? null };
    case "http_error":
      return { error: attempt.body, status: attempt.status, data: jsonOrText(attempt.body) };
    default:
      return undefined;
  }
}
