import type { SchemaView } from "../../expr/schema.js";
import type { Effect } from "../../model/receipt.js";
import { isReading, type Param, paramsOf, singular, type Tool, typesOf, wordsOf } from "./tool.js";
import {
  CONTENT_FIELDS,
  CONTENT_RECORDS,
  MUTATING_VERBS,
  READING_VERBS,
  SENSITIVE,
  VERBS_OR_NOUNS,
} from "./vocabulary.js";

/** A tool that calls itself read-only may still save to a file that its caller names. */
const SAVES_LOCALLY = /^(local|output|out|save|dest|destination)_?(path|file|dir|directory|folder|to)/i;
const TAKES_A_PROGRAM = /^(sql|statement|command|cmd|script|code|action|operation|method|mutation)$/i;
const QUERY_LANGUAGE = /^(query|sql|graphql|cypher)$/;
/** As in mailing_list_join and notifyReadList. */
const AMBIGUOUS_READING_VERB = /^(read|list|view|search|show|lookup)$/;
const CONJUNCTION = /^(and|or|then)$/;
/** get_next_job takes it off the queue, and get_new_token makes one. */
const HANDS_OUT = /^(next|new)$/;
const NOTES_A_SIDE_EFFECT = /\b(mark(s|ing) .{0,40}\bas (read|seen)|as a side.effect)\b/i;
const WARNS_OF_LOSS = /\b(permanently|irreversibl[ey]|cannot be undone)\b/i;
const MAX_ARGUMENT_DEPTH = 4;

const isWritingVerb = (word: string): boolean => MUTATING_VERBS.has(word) || VERBS_OR_NOUNS.has(word);
const isPlural = (word = ""): boolean => singular(word) !== word;

/** In doubt it is irreversible, which costs an approval and nothing worse. `keys` name the record that is read back. */
export function effectOf(tool: Tool, keys: readonly string[] | undefined): Effect {
  if (isRead(tool)) return "read";
  const { annotations, description = "" } = tool.definition;
  const isHarmless = annotations?.destructiveHint === false || (keys !== undefined && !annotations?.destructiveHint);
  const isPlain =
    isHarmless &&
    namesPlainWrite(tool) &&
    tool.params.every((param) => keys?.includes(param.name) || isContent(param, 0)) &&
    !WARNS_OF_LOSS.test(description) &&
    !laterVerbs(description).some((verb) => SENSITIVE.has(verb));
  return isPlain ? "write" : "irreversible";
}

/** Whatever says that it writes outweighs all that says that it reads. */
export function isRead(tool: Tool): boolean {
  const { definition, kind, params } = tool;
  const { annotations, description = "" } = definition;
  const [name, opening = ""] = [wordsOf(tool.name), wordsOf(description).map(singular)[0]];
  const mayWrite =
    annotations?.readOnlyHint === false ||
    name.some((word) => MUTATING_VERBS.has(word)) ||
    MUTATING_VERBS.has(opening) ||
    NOTES_A_SIDE_EFFECT.test(description) ||
    params.some((param) => SAVES_LOCALLY.test(param.name) || switchesOnAWrite(param));
  if (mayWrite) return false;
  if (annotations?.readOnlyHint === true) return kind === undefined || isReading(kind);

  return (
    isReading(kind) &&
    annotations?.destructiveHint !== true &&
    !name.some((word) => CONJUNCTION.test(word) || HANDS_OUT.test(word) || QUERY_LANGUAGE.test(word)) &&
    !params.some((param) => TAKES_A_PROGRAM.test(param.name)) &&
    ![opening, ...laterVerbs(description)].some(isWritingVerb) &&
    (READING_VERBS.has(opening) || usesAsVerb(name, tool.verb))
  );
}

/** Whether the name alone shows that its reading word is the verb: list_users, usersList and orgListUsers. */
function usesAsVerb(name: string[], verb: string): boolean {
  const [place, last = ""] = [name.indexOf(verb), name.at(-1)];
  if (!AMBIGUOUS_READING_VERB.test(verb)) return !name.slice(0, place).some(isWritingVerb);
  if (place === 0) return !isWritingVerb(last);
  return (
    verb !== "read" && !isWritingVerb(name[0] ?? "") && (isPlural(last) || (last === verb && isPlural(name.at(-2))))
  );
}

/** As in mark_as_read, auto_ack and create_if_missing. */
function switchesOnAWrite({ words, types }: Param): boolean {
  const [first = "", second = ""] = words;
  return types.includes("boolean") && MUTATING_VERBS.has(/^(auto|and|should)$/.test(first) ? second : first);
}

/** What else a description says the tool does: "… and marks them as read", "… It also deletes the file". */
function laterVerbs(description: string): string[] {
  const found = description
    .toLowerCase()
    .matchAll(/(?:\b(?:and|then|also|will|it|tool|this to|[a-z]+ly)|[.;]) +(?=([a-z]+))/g);
  return [...found].map(([, verb = ""]) => singular(verb));
}

function namesPlainWrite({ kind, noun }: Tool): boolean {
  if (kind !== "create" && kind !== "update" && kind !== "upsert") return false;
  if (noun.some((word) => SENSITIVE.has(word) || MUTATING_VERBS.has(word) || CONJUNCTION.test(word))) return false;
  if (/\b(merge|pull) request$/.test(noun.join(" "))) return true;
  if (noun.at(-1) === "branch") return kind === "create";
  // update_ticket_status writes to a ticket.
  return CONTENT_RECORDS.has(noun.findLast((word) => !CONTENT_FIELDS.has(word)) ?? "");
}

/** An argument that is not known to be content may be the one that shares the record, or sends it. */
function isContent({ words, view, description }: Param, depth: number): boolean {
  const name = words.map(singular);
  const head = name.at(-1) ?? "";
  if (name.some((word) => SENSITIVE.has(word))) return false;
  // Where the schema has no enum, the description lists the values.
  if (/^(state|status|type)$/.test(head) && wordsOf(description).some((word) => SENSITIVE.has(word))) return false;
  return (CONTENT_FIELDS.has(head) || CONTENT_RECORDS.has(head)) && holdsContent(view, depth);
}

function holdsContent(view: SchemaView | undefined, depth: number): boolean {
  if (!view || depth > MAX_ARGUMENT_DEPTH) return false;
  const choices = view.parts.flatMap((part) => part.enum ?? []).filter((choice) => typeof choice === "string");
  if (choices.flatMap(wordsOf).some((word) => SENSITIVE.has(word))) return false;
  const fields = paramsOf(view);
  // An object that does not list its fields can carry anything.
  if (fields.length === 0 && typesOf(view).includes("object")) return false;
  const items = view.item();
  return (
    fields.every((field) => isContent(field, depth + 1)) && (items.parts.length === 0 || holdsContent(items, depth + 1))
  );
}
