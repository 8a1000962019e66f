import { quoted } from "./spelling.js";

export const ARCHIVE_MARKS = ["archived", "is_archived", "isArchived", "archived_at", "archivedAt"];
const MARKS = [...ARCHIVE_MARKS, "in_trash", "trashed", "deleted", "is_deleted", "deleted_at", "deletedAt"];

/**
 * The `let`s of a drafted adapter, each with its comment. Few servers declare what their reads return, so a draft
 * looks at the real answer, and steps aside where it is not as guessed. A user comes before what it uses.
 */
const GUARDS: [signature: string, comment: string, body: string][] = [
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
    "item_of(items, id)",
    "The item with this id or login, or null.",
    'default(items, []).filter(i, string(default(field_of(i, ["id"]), "")) == string(id) || field_of(i, ["login", "username"]) == id)[?0].orValue(null)',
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
