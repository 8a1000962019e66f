import { SchemaView } from "../../expr/schema.js";
import { isRead } from "./effect.js";
import { type Param, singular, type Tool, wordsOf } from "./tool.js";

/** A read tool, and where a write's call gives each of its arguments. */
export interface Pairing {
  reader: Tool;
  /** No `from` means that the value is in the write's result: the id of a new record. */
  bindings: { param: Param; from: Param | undefined }[];
  /** The lookup's parameters. Writes that share a reader share its lookup, so that one can supersede another. */
  params: Param[];
  /** Where the result gives the id of a new record, if not under the usual names. */
  idNames?: string[];
}

const ID_WORD = /^(id|iid|uid|uuid|gid|sid|number|key|index|reference)$/;
const KEY_WORD = /^(name|slug|path|sha)$/;
const SCOPE_WORD = /^(namespace|ref|owner|repo|workspace|region|context|table|kind)$/;

export const isId = ({ words }: Param): boolean => ID_WORD.test(words.at(-1) ?? "");

export const isThread = (noun: readonly string[]): boolean => /^(thread|discussion)$/.test(noun.at(-1) ?? "");

const isSlug = ({ words }: Param): boolean => words.at(-1) === "slug";

/** Whether a parameter says which `noun` is meant: id, name, ticket_id, branch_name or branch. */
export function isKeyOf({ words }: Param, noun: readonly string[]): boolean {
  const last = words.at(-1) ?? "";
  const owner = ID_WORD.test(last) || KEY_WORD.test(last) ? words.slice(0, -1) : words;
  return owner.length === 0 ? words.length > 0 : owner.map(singular).join() === noun.slice(-owner.length).join();
}

/** The ways to read the record that `writer` changes, the most direct first. */
export function pairingsOf(writer: Tool, tools: readonly Tool[]): Pairing[] {
  const readers = readersIn(tools);
  const gets = readers.filter((reader) => reader.kind === "get" && readsSameThing(writer, reader));
  const lists = readers.filter((reader) => reader.kind === "list" && reader.noun.join() === writer.noun.join());
  const closest = gets.sort((a, b) => b.noun.length - a.noun.length);
  const akin = readers
    .filter((reader) => reader.kind === "list" && !lists.includes(reader) && listsSameThing(writer, reader))
    .flatMap((reader) => pair(writer, reader) ?? [])
    .filter((pairing) => hasSameOwner(writer, pairing));
  const paired = (some: Tool[]): Pairing[] => some.flatMap((reader) => pair(writer, reader) ?? []);
  // An issue's labels are not its repository's, so the list that takes more of the write's keys comes first.
  const direct = [...paired(closest), ...paired(lists).sort((a, b) => b.bindings.length - a.bindings.length), ...akin];
  if (gets.length > 0) return direct;
  // create_repository may make what get_project reads. Only a new id, from the result, shows that it is the same.
  const aliased = readers.filter((reader) => reader.kind === "get" && reader.noun.join() === writer.alias);
  const byNewId = aliased.flatMap((reader) => pair(writer, reader) ?? []);
  return [...direct, ...byNewId.filter(({ bindings }) => bindings.some(({ from }) => !from))];
}

/** A read that takes nothing and declares its lists counts as a list of each. */
export function readersIn(tools: readonly Tool[]): Tool[] {
  const readers = tools.filter((tool) => isRead(tool) && tool.noun.length > 0);
  const parts = readers
    .filter(({ kind, params }) => kind === "get" && params.length === 0)
    .flatMap((reader) => {
      const answer = SchemaView.of(reader.definition.outputSchema);
      const lists = answer.fieldNames.filter((name) => answer.field(name)?.item()?.fieldNames.length);
      return lists.map((part): Tool => ({ ...reader, kind: "list", noun: wordsOf(part).map(singular), part }));
    });
  return [...readers, ...parts];
}

/** One name may leave out the owner that its ids give: add_comment(ticket_id) and get_ticket_comments(ticket_id). */
function listsSameThing(writer: Tool, reader: Tool): boolean {
  const [written, read] = [writer, reader].map(({ noun, params }) => {
    const owners = params.filter((param) => param.required && isId(param)).flatMap(({ words }) => words);
    return noun.slice(0, -1).filter((word) => !owners.includes(word));
  });
  const head = writer.noun.at(-1) ?? "";
  const isPost = /^(note|comment|reply)$/.test(head) || (isThread(writer.noun) && writer.kind === "create");
  return written?.join() === read?.join() && (isThread(reader.noun) ? isPost : head === reader.noun.at(-1));
}

/** A reaction to an issue's comment is not among the reactions to the issue. */
function hasSameOwner({ params, noun }: Tool, pairing: Pairing): boolean {
  const isWithin = (param: Param): boolean => isThread(pairing.reader.noun) && isThread(param.words.slice(0, -1));
  const owners = params.filter((param) => param.required && isId(param) && !isKeyOf(param, noun) && !isWithin(param));
  return owners.length > 0 && owners.every((param) => isBound(pairing, param));
}

function readsSameThing(writer: Tool, reader: Tool): boolean {
  const extra = writer.noun.filter((word) => !reader.noun.includes(word));
  const named = writer.params.flatMap(({ words }) => words.map(singular));
  // create_issue_comment(issue_id) makes what get_comment reads, but create_draft_note does not make a note.
  if (reader.noun.at(-1) === writer.noun.at(-1) && reader.noun.every((word) => writer.noun.includes(word))) {
    return extra.every((word) => writer.params.some((param) => isId(param) && param.words.includes(word)));
  }
  // update_ticket_status(ticket_id, status) and update_default_branch(project_id, default_branch) set a field.
  const ids = writer.params.filter((param) => param.required && isId(param));
  const last = ids.find((param) => isKeyOf(param, writer.noun)) ?? ids.findLast((param) => isKeyOf(param, reader.noun));
  const isField = extra.length > 0 && extra.every((word) => named.includes(word));
  const isOwner =
    last !== undefined &&
    isKeyOf(last, reader.noun) &&
    (last.words.length > 1 || extra.length + reader.noun.length === writer.noun.length);
  return writer.kind === "update" && isField && isOwner;
}

function pair(writer: Tool, reader: Tool): Pairing | undefined {
  const isGet = reader.kind === "get";
  const isOwnKey = (param: Param): boolean => isGet && isKeyOf(param, reader.noun);
  // The id that a fork is given is that of the original.
  const all = reader.params.map((param) => ({
    param,
    from: writer.verb === "fork" && isOwnKey(param) ? undefined : counterpart(param, reader, writer),
  }));
  const isNamed = all.some(({ param, from }) => isOwnKey(param) && from?.required);
  const newId = all.find(({ param, from }) => isOwnKey(param) && (isId(param) || isSlug(param)) && !from);
  // run_job(job_id) starts something that exists already, and run_pod(name?) makes one.
  if (writer.kind === "launch" && isNamed) return undefined;
  const fromResult = (writer.kind === "create" || writer.kind === "launch") && !isNamed ? newId : undefined;
  const bindings = all.filter((binding) => {
    const { param, from } = binding;
    if (param.required || binding === fromResult) return true;
    if (!from) return false;
    // An optional parameter narrows the read, unless it is one of several ways to name the record.
    const isScope = isId(param) || SCOPE_WORD.test(param.name);
    return isScope || (isGet && !fromResult && (isOwnKey(param) || !isNamed));
  });
  // Which id in a batch's result belongs to which item is anyone's guess.
  if (bindings.some((binding) => !binding.from && (binding !== fromResult || writer.batch))) return undefined;
  const isSingleton =
    writer.kind === "update" &&
    !writer.batch &&
    !writer.params.some((param) => isKeyOf(param, reader.noun) && isId(param));
  // A search with nothing to narrow it covers a whole system, often through an index that lags.
  const isNarrow = isGet
    ? isSingleton || bindings.some(({ param }) => isOwnKey(param))
    : bindings.length > 0 || !/search|find/.test(reader.verb);
  const pairing = { reader, bindings, params: bindings.map(({ param }) => param) };
  return isNarrow && !missesMembership(writer, pairing) ? pairing : undefined;
}

export const isBound = ({ bindings }: Pairing, param: Param): boolean => bindings.some(({ from }) => from === param);

/** remove_user(group_id, user_id) leaves the user as it was, so only a read of the group shows it. */
function missesMembership({ name, verb, noun, params }: Tool, pairing: Pairing): boolean {
  const ids = params.filter((param) => (param.required || isKeyOf(param, noun)) && isId(param));
  const leaves = verb === "remove" || wordsOf(name).includes("from");
  const joins = verb === "add" && ids.some((param) => isKeyOf(param, noun));
  const unbound = ids.filter((param) => !isBound(pairing, param));
  return (leaves || joins) && unbound.length > (pairing.reader.kind === "list" ? 1 : 0);
}

function counterpart(param: Param, reader: Tool, writer: Tool): Param | undefined {
  const scalars = writer.params.filter(({ types }) => !types.some((type) => /array|object|boolean/.test(type)));
  const same = scalars.find(({ words }) => words.join() === param.words.join());
  // In create_branch(branch, ref), ref is where the branch starts; in put_file(branch), branch is the reader's ref.
  if (same || (param.name === "ref" && reader.noun.at(-1) !== "branch")) {
    return same ?? scalars.find(({ name }) => name === "branch");
  }
  if (reader.kind !== "get" || !isKeyOf(param, reader.noun)) return undefined;
  const sort = (each: Param): string => (each.words.at(-1) === reader.noun.at(-1) ? "name" : (each.words.at(-1) ?? ""));
  const keys = scalars.filter((each) => isKeyOf(each, reader.noun) && sort(each) === sort(param));
  const isTaken = (key: Param): boolean => reader.params.some(({ name }) => name === key.name);
  return keys.find((key) => !isTaken(key));
}
