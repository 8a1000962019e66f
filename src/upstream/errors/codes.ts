import { STATUS_CODES } from "node:http";
import type { ErrorClass } from "../../model/receipt.js";

export type FailureClass = Exclude<ErrorClass, "ok" | "empty">;

function table(lists: Partial<Record<FailureClass, string>>): ReadonlyMap<string, FailureClass> {
  const entries = Object.entries(lists) as [FailureClass, string][];
  return new Map(entries.flatMap(([kind, codes]) => codes.split(" ").map((code) => [code, kind] as const)));
}

const HTTP = table({
  unauthorized: "401 403 407 451 511",
  not_found: "404 410",
  precondition_failed: "402 405 409 412 423 424 428",
  timeout: "408 499 504 522 524",
  rate_limited: "420 429",
  unavailable: "425 502 503 520 521 523 529",
  internal: "421",
});

const ERRNO = table({
  not_found: "ENOENT ESRCH",
  unauthorized: "EACCES EPERM EROFS",
  precondition_failed: "EEXIST ENOTEMPTY EBUSY ETXTBSY",
  invalid_arguments: "EINVAL EISDIR ENOTDIR ENAMETOOLONG ELOOP E2BIG EFBIG EXDEV",
  timeout: "ETIMEDOUT ESOCKETTIMEDOUT",
  unavailable:
    "ECONNREFUSED ECONNRESET ENOTFOUND EAI_AGAIN EHOSTUNREACH EHOSTDOWN ENETUNREACH ENETDOWN EPIPE EAGAIN EMFILE",
  internal: "EIO ENOSPC ENOMEM EDQUOT",
});

/** Whole codes, and classes by their first two characters. */
const SQLSTATE = table({
  invalid_arguments: "0A 21 22 42 54 23502 23514",
  precondition_failed: "23 25 2B 44 55 P0 42P04 42P06 42P07 42701 42710 42S01",
  not_found: "02 3D 3F 42P01 42S02 42704 P0002",
  unauthorized: "28 42501 25006",
  timeout: "57014 55P03 HYT00",
  unavailable: "08 40 53 57",
  internal: "58 XX",
});

/** By number, from CANCELLED (1) to UNAUTHENTICATED (16). */
const GRPC = table({
  invalid_arguments: "3 11 12",
  timeout: "4",
  not_found: "5",
  precondition_failed: "6 9 10",
  unauthorized: "7 16",
  rate_limited: "8",
  unavailable: "1 14",
  internal: "13 15",
});

/** -32603 and the range left to servers are missing on purpose: servers use them for any cause. */
const JSON_RPC = table({
  invalid_arguments: "-32700 -32600 -32601 -32602 -32020",
  precondition_failed: "-32021 -32042",
  unavailable: "-32022",
});

const REASONS =
  "bad request|unauthori[sz]ed|payment required|forbidden|not found|method not allowed|not acceptable|request time-?out|conflict|gone|precondition|(?:payload|content|request entity) too large|unsupported media|unprocessable|locked|too many requests|internal server|not implemented|bad gateway|service (?:temporarily )?unavailable|gateway time-?out|client error|server error";

/** A number counts as a status only where it is called one or has its reason phrase: ids have three digits too. */
const STATUS = new RegExp(
  String.raw`(?:\bhttp(?:/[\d.]+)?(?: ?error)?|status(?:[ _]?code)?|\b(?:error[ _]?|response )?code|\bapi (?:error|returned)|\bresponded with|\btoo many(?= \d+ error)|(?:^|: )error|response ?error)[\s"'\\:=(\[]{1,6}([45]\d\d)\b(?![.-]\d)` +
    String.raw`|(?:^|[:("'\[>]\s?|\b(?:returned|got|with) )([45]\d\d)\)?[\s:(-]{1,3}(?:${REASONS})` +
    String.raw`|(?:^|\b(?:error|failed) )[(\[]([45]\d\d)[)\]]|^([45]\d\d)(?::| \{)|\b(?:${REASONS}) \(([45]\d\d)\)`,
  "i",
);

const STATUS_OF_REASON = new Map(
  Object.entries(STATUS_CODES).flatMap(([status, reason = ""]) =>
    status >= "400" ? [[reason.toLowerCase(), status]] : [],
  ),
);

export function classOfStatus(status: number): FailureClass {
  return HTTP.get(String(status)) ?? (status >= 400 && status < 500 ? "invalid_arguments" : "internal");
}

export function classOfRpcCode(code: number): FailureClass | undefined {
  return JSON_RPC.get(String(code));
}

export function statusIn(text: string): number | undefined {
  // Many wrappers pass on only the reason phrase, as in "API error: Gone".
  const lastClause = text
    .slice(text.lastIndexOf(":") + 1)
    .trim()
    .toLowerCase();
  const status = STATUS.exec(text)?.slice(1).find(Boolean) ?? STATUS_OF_REASON.get(lastClause);
  return status === undefined ? undefined : Number(status);
}

/** A status that `text` quotes as a number. One of `values`, which the request held, must be called a status. */
export function quotedStatusIn(text: string, values: readonly string[]): number | undefined {
  const called = STATUS.exec(text)?.slice(1).find(Boolean) ?? /(?:^|[:"] ?)(404) \w+ not found/i.exec(text)?.[1];
  if (called !== undefined) return Number(called);
  const bare = bareStatusIn(text);
  return values.includes(String(bare)) ? undefined : bare;
}

/** A bare number at the end of a clause, as in "Request failed: 401". It may be an id, so words outrank it. */
export function bareStatusIn(text: string): number | undefined {
  const [, status = ""] = /(?:: |\(|\b(?:returned|received|got) )([45]\d\d)(?=$|\n| - | ?[{<,)])/.exec(text) ?? [];
  return status in STATUS_CODES ? Number(status) : undefined;
}

/** The class of an errno name, a SQLSTATE or a gRPC status that `text` quotes. */
export function classOfCodeIn(text: string): FailureClass | undefined {
  // A program or a socket that is missing says nothing about the record.
  if (/\bspawn \S+ ENOENT/.test(text)) return "internal";
  if (/\bconnect ENOENT/.test(text)) return "unavailable";
  for (const [name] of text.matchAll(/(?<![\w/.-])E[A-Z2_]{2,14}(?![\w/-])/g))
    if (ERRNO.has(name)) return ERRNO.get(name);
  const [, state] =
    /(?:SQLSTATE[\s:=[]{1,3}|ERROR: {1,2}|"code": ?"|ERROR \d+ \()(\d[\dA-Z]{4}|(?:P0|XX|HY)[\dA-Z]{3})\b/.exec(text) ??
    [];
  const [, grpc = ""] = /(?:^|: )(\d{1,2}) [A-Z_]{7,19}:/.exec(text) ?? [];
  return (state === undefined ? undefined : (SQLSTATE.get(state) ?? SQLSTATE.get(state.slice(0, 2)))) ?? GRPC.get(grpc);
}
