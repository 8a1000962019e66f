import { bareStatusIn, classOfCodeIn, classOfStatus, type FailureClass, statusIn } from "./codes.js";
import { HINTS } from "./hints.js";
import { PHRASES } from "./phrases.js";

/** A cause stands at the start of a message, or at the end of a traceback. */
const HEAD_LENGTH = 1500;
const TAIL_LENGTH = 500;

const WORDINGS = [...PHRASES, ...HINTS];

/** Statuses that APIs give for several causes, with the classes that the words may turn them into. */
const VAGUE: Readonly<Record<number, readonly FailureClass[]>> = {
  400: ["precondition_failed", "rate_limited", "unauthorized", "not_found"],
  403: ["rate_limited"],
  422: ["precondition_failed", "unauthorized"],
  500: ["timeout", "unavailable"],
};

/** The class of an error's words: codes first, then phrases. `status` is an HTTP status that is known beside them. */
export function classOfText(words: string, status?: number): FailureClass | undefined {
  const text =
    words.length > HEAD_LENGTH + TAIL_LENGTH ? `${words.slice(0, HEAD_LENGTH)}\n${words.slice(-TAIL_LENGTH)}` : words;
  const prose = proseOf(text);
  const said = classOfCodeIn(text) ?? WORDINGS.find(({ pattern }) => pattern.test(prose))?.kind;
  const known = status ?? statusIn(text) ?? (said ? undefined : bareStatusIn(text));
  if (known === undefined) return said;
  return said && VAGUE[known]?.includes(said) ? said : classOfStatus(known);
}

/** What the server itself says, without the names, paths and values that it quotes. */
function proseOf(text: string): string {
  return text
    .replaceAll("’", "'")
    .replaceAll(/\\[nt]/g, " ")
    .replaceAll(/\\+"/g, '"')
    .replaceAll(/^\s+(?:at |File "|cmdline: ).*$|\nCall log:[^]*/gm, " ")
    .replaceAll(/\b(?:executing|calling) tool \S+/g, ":")
    .replaceAll(/(?<=[{,]\s{0,12})(["'])[\w-]{1,40}\1\s?:/g, "=")
    .replaceAll(/(?<![=[] ?|\w)(["'`])(?![\s,}\]])[^"'`\n]{1,120}\1/g, (quoted) => (isMessage(quoted) ? quoted : "x"))
    .replaceAll(
      /\b\w{2,10}:\/\/[^\s"']+|(?<![\w/])[.~]{0,2}\/[^\s"':]+|(?<![\w.-])[\w-]+\.(?:txt|md|json|log|csv|ya?ml|[jt]s|py)\b/g,
      "x",
    )
    .replaceAll(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ")
    .replaceAll(/[\s_/"=-]+/g, " ")
    .toLowerCase()
    .trim();
}

/** Wrappers quote the error that they caught. */
function isMessage(quoted: string): boolean {
  return quoted.split(" ").length > 3 || /^.(?:fatal|error):/i.test(quoted);
}

const RETRY_HINT =
  /\b(?:retry|try again)[ _-]?(?:after|in|delay)(_?ms)?(?:_?seconds)?[\s"':=]{1,4}(\d{1,6}(?:\.\d{1,3})?)(?![\d:-]) ?(ms|milli|m|h)?/i;
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, milli: 1, m: 60_000, h: 3_600_000 };

/** A wait that an error asks for, such as "try again in 2s" or `"retry_after": 30`. */
export function retryAfterIn(words: string): number | undefined {
  const [, inMs, amount, unit = ""] = RETRY_HINT.exec(words.slice(0, HEAD_LENGTH)) ?? [];
  return amount === undefined
    ? undefined
    : Math.ceil(Number(amount) * (inMs ? 1 : (UNIT_MS[unit.toLowerCase()] ?? 1000)));
}
