import type { Json, JsonObject } from "../../base/json.js";
import { quotedStatusIn } from "./codes.js";

/** What a lookup asked for. */
export interface Asked {
  /** The lookup's name and its tool's, which tell what kind of thing the record is. */
  lookup: string;
  tool?: string | undefined;
  params: JsonObject;
  /** The arguments as they were sent, which may spell a parameter out, as `T-17` does 17. */
  args?: JsonObject | undefined;
}

const MAX_LENGTH = 4000;
/** Stand in the text for the record's key, and for another parameter of the lookup. */
const KEY = "§";
const PARAM = "¶";

/** What carries a request. A 404 that speaks of one of these is not the record's. */
const LINK = "session|endpoint|route|gateway|proxy|backend|handler|nginx|ingress|tunnel|mcp(?! error)";
/** What a record is kept in or reached through. If one is missing, nothing is known of the record. */
const SURROUNDINGS = `(?:${LINK}|table|relation|view|column|field|database|db|schema|index|collection|bucket|keyspace|namespace|shard|partition|replica|cluster|cache|tenant|workspace|organi[sz]ation|project|repo|repository|host|server|upstream|service|deployment|app|application|api|version|url|page|tool|method|function|procedure|module|plugin|driver|connection|config|configuration|credential|token|secret|role|context|worker|transaction|cursor)(?:e?s)?`;
const IS_MISSING = String.raw`(?:(?:was |is |were )?not ?found|(?:does not|doesn't|do not|did not) exist|no longer exists|(?:could not|couldn't|cannot|can't) be found|(?:has been|was|is) deleted|is unknown)\b`;
const CANNOT_FIND = String.raw`\b(?:no such|unknown|non ?existent|(?:could not|couldn't|cannot|can't|unable to|failed to|did not) (?:find|locate|resolve to))`;
const WORD = String.raw`[^\s,;:{}.${KEY}]+`;
const ID = String.raw`(?:(?:the )?(?:${WORD} )?(?:id|key|name|number|identifier|uuid|path|slug|email)(?: of)? )`;

const SURROUNDINGS_MISSING = new RegExp(
  [
    String.raw`(?<!\b(?:in|on|of|for|from) (?:the |this )?)\b${SURROUNDINGS} (?:[^\s,;:{}.]+ ){0,4}(?:${IS_MISSING}|(?:has |is )?(?:expired|invalid|missing))`,
    String.raw`(?:${CANNOT_FIND}|\bno|\binvalid|\bmissing) (?:(?!in |for |with |on )${WORD} ){0,2}${SURROUNDINGS}\b`,
    String.raw`${IS_MISSING} in (?:the )?(?:\w+ )?(?:cache|replica|shard)`,
    String.raw`${IS_MISSING} : ${SURROUNDINGS}\b`,
  ].join("|"),
);
/** The search was cut short, or the API itself has gone. */
const INCONCLUSIVE =
  /\b(?:timeout|timed out|deadline exceeded|temporar(?:y|ily) (?:error|failure|not|un\w+)|(?:retry|try again) (?:later|shortly|in)|(?:replica|replication) lag|still \w+ing|(?:api|version) (?:\w+ ){0,3}(?:deprecated|retired|sunset))\b/;
/** Wrappers put "failed to find ticket 17: " before any cause at all. */
const OTHER_CAUSE = new RegExp(
  String.raw`\b(?:not|couldn't|cannot|can't|to) (?:find|locate) (?:${WORD} ){0,8}(?:: )?${KEY} : (?![;.}]|$)(?![^;]*?(?:${IS_MISSING}|\b4(?:04|10)\b|\bno (?:such|(?:row|document|result|record|match)(?:e?s)?)\b))`,
);
const NOT_FROM_THE_API = new RegExp(
  String.raw`\b(?:${LINK})s?\b|\bcannot (?:get|post)\b|\bno static resource|could not find the requested resource`,
);
const HTML = /<(?:!doctype|html|head|body|title|h1|center)\b/i;
const REQUESTED_URL = /\b(?:url|uri|GET|POST|for|to|from|fetching)\b[\s:='"]{1,4}((?:https?:\/)?\/[^\s'"]+)/g;
/** An error may link to the API's manual, which says nothing of what was requested. */
const DOCUMENTATION = /\/(?:swagger|openapi|api-?docs)(?:[.#]|\/?$)/i;

/** Each takes the words that lead from what is missing to the key. */
const KEY_IS_MISSING = [
  String.raw`(?:^|[,;:{.] )((?:${WORD} ){0,8}(?:(?<=\b(?:id|key|name) ): )?)${KEY} (?:(?:in|of) (?:${WORD} ){1,2})?(?:: )?(?:${IS_MISSING}|no such file)`,
  String.raw`${CANNOT_FIND} ((?:${WORD} ){0,8})(?:: )?${KEY} (?=$|[,;:.}]|(?:in|on|at|for) )`,
  String.raw`\bno ((?:${WORD} ){1,3}(?:found|exists|with|matching|matches) (?:${WORD} ){0,4})(?:: )?${KEY} (?=$|[,;:.}]|(?:in|found|was|exists) )`,
  String.raw`\bno ((?:${WORD} ){1,2})${KEY} (?:found|exists|[;.]|$)`,
  String.raw`(?:^|[,;:{.] )((?:${WORD} ){0,4}${IS_MISSING} (?:(?:for|with) (?:${WORD} )?)?(?:: )?(?:${ID}|record )?)(?:: )?${KEY} (?=$|[,;.}]|in )`,
  String.raw`\bno such \w+ or \w+ (?:[,:] )(?:\w+ )?()${KEY} `,
].map((pattern) => new RegExp(pattern, "g"));
const OWN_PARAM_IS_MISSING = new RegExp(String.raw`(?:^|[,;:{.] )record ${PARAM} ${IS_MISSING}`);
/** "The owner of ticket 17" is not ticket 17. */
const BELONGS_TO = new RegExp(String.raw`^(.*?)\b(?:for|of|on|in|from|while|when|during) (?!${ID}(?:: )?$)\S`);
const ANY_RECORD = /\b(?:record|result|row|entry|item|match|data|resource|object|document)(?:e?s)?\b/;
const NAMES_A_KEY = /^(?:i?id|uuid|key|(?:file_?)?(?:name|path)|number|slug)$/i;

/**
 * Whether an error shows that the record does not exist: it is a 404 or 410 for that record, or it says that the key
 * which was asked for is what is missing. `status` is one that is known beside the words.
 */
export function provesAbsence(words: string, status: number | undefined, asked: Asked): boolean {
  if (words.length > MAX_LENGTH || HTML.test(words)) return false;
  const text = words.replaceAll(/\\+(["'/])/g, "$1").replaceAll(/\\n/g, "\n");
  const { keys, others } = valuesOf(asked);
  const said = clausesOf(text, keys, others);
  const own = withOwnNoun(said, asked);
  if (SURROUNDINGS_MISSING.test(own) || INCONCLUSIVE.test(own)) return false;
  if (saysKeyIsMissing(own) && !OTHER_CAUSE.test(own)) return true;

  const known = status ?? quotedStatusIn(text, [...keys, ...others]);
  if ((known !== 404 && known !== 410) || NOT_FROM_THE_API.test(said)) return false;
  const urls = [...text.matchAll(REQUESTED_URL)].map(([, url = ""]) => url).filter((url) => !DOCUMENTATION.test(url));
  const isForRecord = (url: string): boolean => keys.some((key) => wholeWord(key, "").test(url));
  return urls.length === 0 || keys.length === 0 || urls.some(isForRecord);
}

function saysKeyIsMissing(clauses: string): boolean {
  const isRecord = (subject: string): boolean => {
    const [, head] = BELONGS_TO.exec(subject.replace(/\bwith .* of /, "with ")) ?? [];
    return head === undefined || ANY_RECORD.test(head);
  };
  const leads = KEY_IS_MISSING.flatMap((pattern) => [...clauses.matchAll(pattern)]);
  return leads.some(([, subject = ""]) => isRecord(subject)) || OWN_PARAM_IS_MISSING.test(clauses);
}

/** Of several parameters, the key is the one that is named like one, else the last. The others say where to look. */
function valuesOf({ lookup, params, args = {} }: Asked): { keys: string[]; others: string[] } {
  const names = Object.keys(params);
  const named = names.findLast((name) => NAMES_A_KEY.test(name) || spaced(name) === `${spaced(lookup)} id`);
  const keyName = named ?? names.at(-1);
  const keys = keyName === undefined ? [] : textOf(params[keyName]);
  const spelt = Object.values(args)
    .flatMap(textOf)
    .filter((arg) => keys.some((key) => arg.split(/[-_/:#]/).includes(key)));
  const others = names.filter((name) => name !== keyName).flatMap((name) => textOf(params[name]));
  return { keys: [...spelt, ...keys], others };
}

/** One missing key of several says nothing of the rest. */
function textOf(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.length === 1 ? textOf(value[0]) : [];
  return (typeof value === "string" && /\S/.test(value)) || typeof value === "number" ? [String(value)] : [];
}

function wholeWord(value: string, alsoJoins: string): RegExp {
  const spellings = [value, ...(/\p{Surrogate}/u.test(value) ? [] : [encodeURIComponent(value)])];
  const escaped = spellings.map((each) => each.replaceAll(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const letter = String.raw`[\p{L}\p{N}_]`;
  const joiner = `[-.@${alsoJoins}]`;
  return new RegExp(`(?<!${letter}|${letter}${joiner})(?:${escaped})(?!${letter}|${joiner}${letter}|'s\\b)`, "gu");
}

/** Lower-case words and punctuation, each followed by one space, with the parameters' values marked. */
function clausesOf(text: string, keys: string[], others: string[]): string {
  // A key such as "Session" must not turn "Session not found" into a statement about itself.
  const isWording = new RegExp(`^${SURROUNDINGS}$|\\b${SURROUNDINGS} |${IS_MISSING}|${CANNOT_FIND}`);
  const mark = (within: string, values: string[], sign: string): string =>
    values
      .filter((value) => value.length <= MAX_LENGTH && !isWording.test(value.toLowerCase()))
      .reduce((marked, value) => marked.replaceAll(wholeWord(value, "/"), ` ${sign} `), within);
  const marked = mark(mark(text.replaceAll(/[§¶]/g, "x"), keys, KEY), others, PARAM)
    .replaceAll("’", "'")
    .replaceAll(/^\s+(?:at |File ").*$/gm, " ")
    .replaceAll(/\b(?:executing|calling) tool \S+/g, ":")
    .replaceAll(/\bhttps?:\/\/[^\s"']+/g, (url) => (/\/(?:mcp|sse)\b|session_?id=/i.test(url) ? "endpoint" : "x"))
    .replaceAll(/(?<=[{,]\s{0,12})(["'])[\w-]{1,40}\1\s?:/g, " x , ")
    .replaceAll(/(?<=\w)[./-](?=\w)|(?<=\b(?:GET|POST)):/g, "·")
    .replaceAll("\n", " ; ")
    .replaceAll(/(?<!n)'|'(?!t\b)|["`“”‘«»()[\]<>=#*-]/g, " ")
    .replaceAll(/[,;:{}.]/g, " $& ");
  return `${spaced(marked)} `;
}

/** In the lookup `project(id)`, a missing project is the record. */
function withOwnNoun(clauses: string, { lookup, tool = "" }: Asked): string {
  const nouns = [lookup, /^get[_-](.+)/.exec(tool)?.[1] ?? lookup].map((name) => spaced(name).replaceAll(/\W/g, " "));
  return clauses.replaceAll(new RegExp(String.raw`\b(?:${nouns.join("|")})s?\b`, "g"), "record");
}

function spaced(text: string): string {
  return text
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
    .replaceAll(/[\s_]+/g, " ")
    .toLowerCase()
    .trim();
}
