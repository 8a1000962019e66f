import { randomUUID } from "node:crypto";
import { type Loose, Refusal, restBackend } from "./rest.js";

const uuid = (n: number) => `abcdef00-0000-4000-8000-${String(n).padStart(12, "0")}`;
export const [HOME, NOTES, OLD, TASK, DONE, TASKS, BLOCK] = [1, 2, 3, 4, 5, 6, 7].map(uuid) as [
  string,
  string,
  string,
  string,
  string,
  string,
  string,
];

export const failure = (status: number, code: string, message = code) =>
  new Refusal(status, { object: "error", status, code, message });

const COLUMNS = {
  Name: "title",
  Notes: "rich_text",
  Stage: "select",
  Tags: "multi_select",
  Due: "date",
  Cost: "number",
  Done: "checkbox",
  Owner: "people",
};
const OPTIONS = ["Open", "Closed", "Urgent"];
const dashed = (id: string) =>
  id
    .replaceAll("-", "")
    .toLowerCase()
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const richText = (runs: Loose[]) =>
  runs.map(({ text, annotations }) => ({
    type: "text",
    text: { link: null, ...text },
    annotations: { bold: false, ...annotations },
    plain_text: text.content,
  }));

/** Fills a value out as Notion does: styles, the options that exist already, and times to the minute. */
function filledOut(type: string, value: any) {
  const option = ({ id, name }: Loose) => {
    const known = OPTIONS.find((each) => `id-${each}` === id || each.toLowerCase() === name?.toLowerCase()) ?? name;
    return { id: `id-${known}`, name: known, color: "blue" };
  };
  if (type === "title" || type === "rich_text") return richText(value ?? []);
  if (type === "multi_select") return (value ?? []).map(option);
  if (type === "people")
    return (value ?? []).map(({ id }: Loose) => ({
      object: "user",
      id: dashed(id),
      person: { email: "ada@example.com" },
    }));
  if (value === null) return type === "checkbox" ? false : null;
  if (type === "select") return option(value);
  if (type === "date")
    return { start: value.start.replace(/(T\d\d:\d\d):\d\dZ/, "$1:00.000+00:00"), end: null, time_zone: null };
  return value;
}

function edit(page: Loose, { properties = {}, icon, in_trash, archived }: Loose) {
  for (const [key, value] of Object.entries<Loose>(properties)) {
    const property = page.properties[key] ?? Object.values<Loose>(page.properties).find(({ id }) => id === key);
    if (!property) throw failure(400, "validation_error", `${key} is not a property that exists.`);
    property[property.type] = filledOut(property.type, Array.isArray(value) ? value : value[property.type]);
  }
  const trashed = in_trash ?? archived ?? page.in_trash;
  return Object.assign(page, { in_trash: trashed, archived: trashed }, icon && { icon: { type: "emoji", ...icon } });
}

const parentOf = ({ page_id, database_id }: Loose) =>
  page_id
    ? { type: "page_id", page_id: dashed(page_id) }
    : { type: "data_source_id", data_source_id: uuid(99), database_id: dashed(database_id) };

function paged(all: Loose[], query: URLSearchParams) {
  const from = Math.max(
    0,
    all.findIndex(({ id }) => id === query.get("start_cursor")),
  );
  const to = from + Number(query.get("page_size") ?? 100);
  return { object: "list", results: all.slice(from, to), next_cursor: all[to]?.id ?? null, has_more: to < all.length };
}

/** A few pages and one database, after Notion's API reference. */
export function notion() {
  const state = {
    pages: [] as Loose[],
    blocks: [] as Loose[],
    comments: [] as Loose[],
    markdown: {} as Record<string, string>,
  };
  type State = typeof state;
  function find(all: Loose[], id = "") {
    const found = all.find((each) => each.id === dashed(id));
    if (!found) throw failure(404, "object_not_found", `Could not find block with ID: ${id}.`);
    return found;
  }
  function append({ blocks }: State, within: string, children: Loose[]) {
    const added = children.map((child) => {
      const type = child.type ?? Object.keys(child).find((key) => key !== "object");
      const content = { ...child[type], ...(child[type].rich_text && { rich_text: richText(child[type].rich_text) }) };
      return {
        object: "block",
        id: child.id ?? randomUUID(),
        parent: { page_id: within },
        in_trash: false,
        type,
        [type]: content,
      };
    });
    blocks.push(...added);
    return { object: "list", results: added, next_cursor: null, has_more: false };
  }
  function create(now: State, body: Loose, id: string = randomUUID()) {
    const columns = Object.entries(body.parent.page_id ? { title: "title" } : COLUMNS);
    const blank = columns.map(([name, type]) => [
      name,
      { id: type === "title" ? type : `id${name}`, type, [type]: filledOut(type, null) },
    ]);
    const page = { object: "page", id, parent: parentOf(body.parent), in_trash: false, icon: null, cover: null };
    now.pages.push(edit({ ...page, properties: Object.fromEntries(blank) }, body));
    append(now, id, body.children ?? []);
    return now.pages.at(-1);
  }
  const markdown = (now: State, id = "") => ({
    object: "page_markdown",
    id,
    markdown: now.markdown[id] ?? "",
    truncated: false,
  });

  const line = { paragraph: { rich_text: [{ text: { content: "Line" } }] } };
  for (const id of [HOME, NOTES, OLD]) create(state, { parent: { page_id: uuid(0) } }, id);
  const task = { Name: [{ text: { content: "Task" } }], Cost: { number: 5 }, Stage: { select: { name: "Open" } } };
  for (const id of [TASK, DONE]) create(state, { parent: { database_id: TASKS }, properties: task }, id);
  append(state, HOME, [{ ...line, id: BLOCK }, ...Array.from({ length: 120 }, () => line)]);

  return restBackend(state, {
    "POST /v1/pages": (now, { body }) => create(now, body),
    "GET /v1/pages/*": ({ pages }, { path }) => find(pages, path[0]),
    "PATCH /v1/pages/*": ({ pages }, { path, body }) => edit(find(pages, path[0]), body),
    "POST /v1/pages/*/move": ({ pages }, { path, body }) =>
      Object.assign(find(pages, path[0]), { parent: parentOf(body.parent) }),
    "GET /v1/pages/*/markdown": (now, { path }) => markdown(now, path[0]),
    "PATCH /v1/pages/*/markdown": (now, { path, body }) => {
      now.markdown[path[0]!] = body.replace_content.new_str
        .replaceAll(/\n+/g, "\n")
        .replaceAll(/^\* /gm, "- ")
        .replaceAll(/^\d+\./gm, "1.");
      return markdown(now, path[0]);
    },
    "GET /v1/blocks/*": ({ blocks }, { path }) => find(blocks, path[0]),
    "DELETE /v1/blocks/*": ({ blocks }, { path }) => Object.assign(find(blocks, path[0]), { in_trash: true }),
    "GET /v1/blocks/*/children": ({ pages, blocks }, { path, query }) => {
      const { id } = find(pages, path[0]);
      return paged(
        blocks.filter(({ parent, in_trash }) => parent.page_id === id && !in_trash),
        query,
      );
    },
    "PATCH /v1/blocks/*/children": (now, { path, body }) => append(now, find(now.pages, path[0]).id, body.children),
    "GET /v1/comments": ({ comments }, { query }) =>
      paged(
        comments.filter(({ parent }) => parent.page_id === dashed(query.get("block_id")!)),
        query,
      ),
    "POST /v1/comments": ({ comments }, { body }) => {
      comments.push({
        object: "comment",
        id: randomUUID(),
        parent: parentOf(body.parent),
        rich_text: richText(body.rich_text),
      });
      return comments.at(-1);
    },
  });
}
