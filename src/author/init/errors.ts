import type { JsonObject } from "../../base/json.js";
import type { ErrorClass } from "../../model/receipt.js";
import { quoted } from "./spelling.js";
import type { Comment } from "./yaml-text.js";

const FAULT = String.raw`time.?out|timed out|internal|exception|connect|try again|response|unavailable|server error|\b(but|could not|unable|failed to|5\d\d)\b`;
const REFUSAL = String.raw`\b(not?|non|cannot|can't|invalid|must|should|only|already|insufficient|required|missing|exceeds?)\b`;
const ABSENCE = String.raw`not.found|does not exist|\bno\b.{0,40}\bfound`;
/** `get_note` answers "Note not found", and no more. */
const NAMES_OWN_RECORD = '.lowerAscii() == tool.split(".")[1].replace("get_", "").replace("_", " ") + " not found"';

/**
 * Entries for failures that a server sends as successes. Its real errors are left to the built-in classifier.
 * What a file says is no error, whatever it looks like.
 */
export function draftErrors(readsOfFiles: string[]): JsonObject[] {
  const noFile = readsOfFiles.length > 0 ? [`!${quoted(readsOfFiles)}.exists(name, tool.endsWith("." + name))`] : [];
  const entry = (test: string, kind: ErrorClass, guess = kind !== "internal"): JsonObject => ({
    when: [`error_in(result)${test}`, "!is_error", ...noFile].join(" && "),
    class: kind,
    ...(guess && { guess }),
  });
  const says = (pattern: string): string => `.matches(r"(?i)${pattern}")`;
  return [
    entry(says(FAULT), "internal"),
    entry(NAMES_OWN_RECORD, "not_found", false),
    entry(says(ABSENCE), "not_found"),
    entry(says(REFUSAL), "precondition_failed"),
    entry(' != ""', "internal"),
  ];
}

export const ERRORS_COMMENT: Comment = [
  ["errors"],
  [
    'For failures sent as successes, such as {"error": "…"}.',
    "REVIEW: remove `guess` where you know that the server wrote nothing, or that the record is absent.",
  ],
];
