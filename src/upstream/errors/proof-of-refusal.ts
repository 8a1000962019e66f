import { wordsOf } from "../attempt.js";
import type { Attempt, Connection } from "../connection.js";

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

/** The SDKs check a tool's output after it has run, and blame the parameters. */
export const FAILED_OUTPUT_VALIDATION =
  /output validation|validating (?:tool )?output|output ?schema|structured ?content|tools\/call result|(?:response|result) ?validation|invalid (?:tool )?(?:output|result)\b(?! \w)/i;

/**
 * Whether an error that reads as a refusal is known to have come before the tool did anything. Its wording never shows
 * that: a server can apply a write and then throw any error.
 */
export function provesRefusal(attempt: Attempt, kind: Connection["kind"], byAdapter: boolean): boolean {
  if (FAILED_OUTPUT_VALIDATION.test(wordsOf(attempt))) return false;
  if (byAdapter) return true;
  switch (attempt.end) {
    case "rpc_error":
      return attempt.error.code === METHOD_NOT_FOUND || attempt.error.code === INVALID_PARAMS;
    // A REST API's 4xx is its own. An MCP endpoint's may be a gateway's, sent after the write.
    case "http_error":
      return kind !== "mcp" && attempt.status >= 400 && attempt.status < 500;
    default:
      return false;
  }
}
