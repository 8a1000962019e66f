import { isId, isKeyOf, readersIn } from "./pairing.js";
import { type Param, paramsOf, singular, type Tool, typesOf } from "./tool.js";

const SOURCE = /^(source|src|from|old)(,path)?$/;
const DESTINATION = /^(destination|dest|dst|to|new|target)(,path)?$/;
const OLD_TEXT = /^(old,(text|str|string|content)|search|find)$/;
const NEW_TEXT = /^(new,(text|str|string|content)|replace|replacement)$/;

const required = ({ params }: Tool, pattern: RegExp): Param | undefined =>
  params.find(({ words, types, required }) => required && types.join() === "string" && pattern.test(words.join()));

export const destinationOf = (writer: Tool): Param | undefined => required(writer, DESTINATION);

export function replacementOf(writer: Tool): [old: Param, fresh: Param] | undefined {
  const [old, fresh] = [required(writer, OLD_TEXT), required(writer, NEW_TEXT)];
  return old && fresh && [old, fresh];
}

/** The one list of text that a write takes. */
export function membersOf({ params }: Tool): Param | undefined {
  const lists = params.filter(({ required, view }) => required && typesOf(view?.item()).join() === "string");
  return lists.length === 1 ? lists[0] : undefined;
}

/** The ways to understand a write, each as a write to one record, the plainest first. */
export function readingsOf(tool: Tool, tools: readonly Tool[]): Tool[] {
  const each = perItem(tool);
  return [sharpened(each ?? tool), ...onOwner(tool, tools), ...(each ? onOwner(each, tools) : [])];
}

/** update_tasks(tasks) is update_task for each, and delete_tasks(ids) is delete_task(id). */
function perItem(tool: Tool): Tool | undefined {
  const [batch, other] = tool.params.filter(({ required, types }) => required && types.join() === "array");
  const view = batch?.view?.item();
  if (!batch || other || !view) return undefined;
  const fields = paramsOf(view).map((param): Param => ({ ...param, place: "field" }));
  const item: Param = { ...batch, words: batch.words.map(singular), types: typesOf(view), view, place: "item" };
  const writer: Tool = {
    ...tool,
    ...(tool.verb === "push" && { kind: "upsert" }),
    batch,
    params: [...(fields.length > 0 ? fields : [item]), ...tool.params.filter((param) => param !== batch)],
  };
  // In update_issue(id, labels) the list is a field, and the tool is about one record.
  const isAboutMany = batch.words.map(singular).includes(tool.noun.at(-1) ?? "");
  const namesOne = tool.params.some((param) => param !== batch && param.required && isKeyOf(param, tool.noun));
  return replacementOf(writer) || (!namesOne && (isAboutMany || tool.name.endsWith("s"))) ? writer : undefined;
}

function sharpened(writer: Tool): Tool {
  const { kind, verb, noun, params } = writer;
  const source = /^(move|rename)$/.test(verb) && destinationOf(writer) && required(writer, SOURCE);
  if (source) {
    const asPath = params.map((param) => (param === source ? { ...param, words: ["path"] } : param));
    return { ...writer, kind: "relocate", params: asPath };
  }
  if (kind === "update" && replacementOf(writer)) return { ...writer, kind: "revise" };
  if (/^(publish|send)$/.test(verb) && noun.includes("draft")) return { ...writer, kind: "publish" };
  if (verb === "archive") return { ...writer, kind: "archive" };
  // resolve_thread(resolved) goes either way.
  const isSwitch = params.some(({ name }) => name === `${verb}d`);
  return verb === "rename" || (kind === "transition" && isSwitch) ? { ...writer, kind: "update" } : writer;
}

/** add_tags(contact_id, tags) changes the list `tags` of a contact. */
function onOwner(writer: Tool, tools: readonly Tool[]): Tool[] {
  const kind = writer.verb === "add" ? "attach" : writer.kind === "delete" ? "detach" : undefined;
  const members = membersOf(writer);
  const key = writer.params.findLast(
    (param) => param.required && param.words.length > 1 && (isId(param) || param.words.at(-1) === "name"),
  );
  if (!kind || !members || !key || key === members || isId({ ...members, words: members.words.map(singular) }))
    return [];
  const owner = readersIn(tools).find(({ noun }) => isKeyOf(key, noun));
  return owner ? [{ ...writer, kind, noun: owner.noun, alias: writer.noun.at(-1) }] : [];
}
