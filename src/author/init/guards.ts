import { FIELD_MAPS, WRAPPERS } from "./fields.js";
import { quoted } from "./spelling.js";

export const ARCHIVE_MARKS = ["archived", "is_archived", "isArchived", "archived_at", "archivedAt"];
const MARKS = [...ARCHIVE_MARKS, "in_trash", "trashed", "deleted", "is_deleted", "deleted_at", "deletedAt"];

/**
 * The `let`s of a drafted adapter, each with its comment. Few servers declare what their reads return, so a draft
 * looks at the real answer, and steps aside where it is not as guessed. A user comes before what it uses.
 */
const GUARDS: [signature: string, comment: string, body: string][] = [
  [
    "with_fields(record)",
    "The record, with the fields that it keeps in a map of their own brought to the top.",
    `cel.bind(inner, field_of(record, ${quoted(FIELD_MAPS)}), type(inner) == map ? merge(inner, record) : record)`,
  ],
  [
    "posts_in(threads)",
    "What was said in these threads, or null if they do not show it.",
    'cel.bind(posts, default(threads, [null]).map(t, field_of(t, ["notes", "comments", "messages"])), posts.all(p, type(p) == list) ? flatten(posts) : null)',
  ],
  [
    "item_like(items, fields)",
    "The first item that has these values, or null.",
    "default(items, []).filter(i, fields.all(f, field_of(i, [f]) == fields[f]))[?0].orValue(null)",
  ],
  [
    "words_of(values)",
    "A list of text in lower case, or null if it is anything else.",
    "type(values) == list && values.all(v, type(v) == string) ? values.map(v, v.trim().lower()) : null",
  ],
  [
    "holds_text(record, text)",
    "Whether the record's text has this in it, however either is indented.",
    'cel.bind(whole, type(record) == string ? record : field_of(record, ["content", "text", "body"]), type(whole) == string && unspaced(whole).contains(unspaced(text)))',
  ],
  [
    "unspaced(text)",
    "The text without its white space.",
    'text.replace(" ", "").replace("\\t", "").replace("\\r", "").replace("\\n", "")',
  ],
  [
    "record_in(value, names)",
    "The record in an answer that may wrap it, or null if the answer only says that there is none.",
    `says_missing(value) ? null : type(value) != map ? value : (names + ${quoted(WRAPPERS)}).filter(n, n in value && !("id" in value) && (value[n] == null || type(value[n]) == map)).map(n, value[n])[?0].orValue(value)`,
  ],
  [
    "says_missing(value)",
    "Some servers say so in an answer that they do not mark as an error.",
    'type(value) == map ? size(value) <= 2 && type(value.?error.orValue(null)) == string && value.error.matches("(?i)not.found") : type(value) == string && value.matches("(?i)^.{0,80}(not found|does not exist).{0,80}$")',
  ],
  [
    "items_in(value)",
    "The one list in an answer that may wrap it. Null if there is none, or if more of it follows.",
    'type(value) == list ? value : type(value) == map && value.exists_one(k, type(value[k]) == list) && ["has_more", "hasMore", "next_cursor", "nextCursor", "next"].all(f, field_of(value, [f]) in [null, false, ""]) ? value[value.filter(k, type(value[k]) == list)[0]] : null',
  ],
  [
    "item_of(items, id)",
    "The item with this id, or null.",
    'default(items, []).filter(i, string(default(field_of(i, ["id"]), "")) == string(id))[?0].orValue(null)',
  ],
  [
    "status_of(record)",
    "Its status as text, or nothing.",
    'cel.bind(s, field_of(record, ["status", "state"]), type(s) == string ? s : "")',
  ],
  [
    "is_marked_deleted(record)",
    "This system seems to keep what it deletes.",
    `${quoted(MARKS)}.exists(f, !(field_of(record, [f]) in [null, false])) || field_of(record, ["active", "is_active"]) == false || field_of(record, ["status", "state"]) in ["archived", "deleted", "inactive"]`,
  ],
  [
    "field_of(record, names)",
    "The first of these fields that the record has, or null.",
    "type(record) != map ? null : names.filter(n, n in record).map(n, record[n])[?0].orValue(null)",
  ],
  [
    "shows(record, given, fields)",
    "Whether the record has each of these fields that the call gives, in a form that can be compared.",
    "record == null || type(record) == map && fields.all(f, !(f in given) || f in record && is_comparable(given[f], record[f]))",
  ],
  [
    "is_comparable(sent, stored)",
    "Systems differ on null, on empty or padded text, on line ends, and on how they keep a list or a boolean.",
    '!(type(stored) in [map, list]) && !(type(sent) in [map, list]) && sent != null && (type(sent) != string || sent != "" && !sent.contains("\\r") && (sent == sent.trim() || type(stored) == string && stored != stored.trim())) && (stored == null || (type(sent) == bool) == (type(stored) == bool))',
  ],
];

/** The guards that `text` calls, and those that they call. */
export function guardsFor(text: string): typeof GUARDS {
  const used: typeof GUARDS = [];
  for (const guard of GUARDS) {
    const call = new RegExp(`\\b${guard[0].split("(")[0]}\\(`);
    if ([text, ...used.map(([, , body]) => body)].some((each) => call.test(each))) used.push(guard);
  }
  return used;
}
