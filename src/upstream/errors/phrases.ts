import { CRASHED, RATE_LIMITED, TIMED_OUT, UNAVAILABLE } from "./faults.js";
import { BAD_QUERY, CONFLICT, NOT_FOUND, UNAUTHORIZED } from "./refusals.js";
import { rule } from "./rule.js";

/**
 * In order: the first that matches decides. They see lower-case words with names such as `ThrottlingException` and
 * `invalid_auth` taken apart.
 */
export const PHRASES = [
  // A missing tool, host or program must never read as a missing record.
  rule(
    "invalid_arguments",
    "(?:unknown|no such|unsupported) (?:tool|method)",
    "(?:^|(?<=[:,{] |error ))(?:tool|method) (?!execution|call|error|failed)(?:[^\\s:]+ ){0,6}(?:not found|disabled)",
  ),
  rule(
    "internal",
    "(?:command|module|executable|class) (?:file )?not found",
    "(?:cannot find|no) module",
    "executable doesn't exist",
  ),
  rule(
    "unavailable",
    "no such host",
    "(?:host|mcp session) not found",
    "name or service not known",
    "(?:could not|failed to|unable to) (?:resolve|translate) host",
    "name (?:resolution|not resolved)",
    "getaddrinfo",
    "x509|(?:tls|ssl) (?:handshake (?!time)|connection)|certificate (?:has expired|verif)|(?:self signed|first|issuer) certificate",
    "dial (?:unix|tcp) (?!.*time ?out)",
  ),
  // These can follow a write that landed, so they must not read as a refusal.
  rule(
    "internal",
    "(?:invalid|malformed|unexpected|unparse?able) (?:json )?(?:response|reply)",
    "(?:parse|parsing|decode|decoding|unmarshal|validate) (?:\\w+ ){0,2}response",
    "response validation",
    "(?:returned|sent|received) (?:an? )?(?:invalid|malformed) (?:json|payload|data|body)",
    "process(?:ing)? (?:the )?response|(?:undefined|null|missing \\w+) in (?:the )?response",
    "looking for beginning of value",
    "too many redirects",
    "must be retried",
  ),
  rule("precondition_failed", "already exists"),
  // Validation libraries: zod, Ajv, pydantic, jsonschema, Joi.
  rule(
    "invalid_arguments",
    "(?:input )?validation (?:errors?|exception)",
    "zod error",
    "invalid (?:arguments?|param(?:eter)?s?|type|enum value)\\b",
    "expected [a-z]+, (?:received|got)",
    "field required",
    "input should be",
    "required (?:property|parameter|argument|field)",
    "additional properties",
    "unrecognized keys?",
    "extra inputs",
    "is invalid: [\\w.]+: ",
    "rejected our request",
    "failed to deserialize param",
  ),
  RATE_LIMITED,
  UNAUTHORIZED,
  CRASHED,
  TIMED_OUT,
  UNAVAILABLE,
  BAD_QUERY,
  CONFLICT,
  NOT_FOUND,
];
