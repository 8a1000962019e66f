// A stdio MCP server for notes. It reads how to behave from the JSON file that it is given, at every request:
// `tools`, `style` (how it spells its answers) and `drops` (it acknowledges writes and stores nothing).
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const notes = new Map([[1, { id: 1, title: "First", pinned: false, status: "open" }]]);
const tags = [];
let nextId = 2;

const say = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});

const STYLES = {
  bare: { note: say, list: say, missing: { ...say("404 Not Found"), isError: true } },
  wrapped: {
    note: (note) => say({ note }),
    list: (items) => say({ items, total: items.length }),
    missing: say({ error: "Note not found" }),
  },
  prose: {
    note: (note) => say(`Note ${note.id}: ${note.title}`),
    list: (items) => say(`${items.length} tags`),
    missing: say("That note does not exist."),
  },
  renamed: {
    note: ({ id, title, pinned }) => say({ id, heading: title, pinned: Number(pinned) }),
    list: (items) => say(items.map(({ id, name }) => ({ id, label: name }))),
    missing: { ...say("404 Not Found"), isError: true },
  },
};

function call(name, { note_id, tag_id, ...fields }, { style, drops }) {
  const { note: show, list, missing } = STYLES[style];
  const note = name === "create_note" ? { id: nextId++, pinned: false } : notes.get(Number(note_id));
  if (!note) return missing;
  if (name === "get_note") return show(note);
  if (name === "list_tags") return list(tags);
  const changed = { ...note, ...(name === "close_note" ? { status: "closed" } : name.endsWith("_note") && fields) };
  if (drops) return show(changed);
  notes.set(note.id, changed);
  if (name === "delete_note") notes.delete(note.id);
  if (name === "add_tag") tags.push({ id: 1, ...fields });
  if (name === "remove_tag")
    tags.splice(
      tags.findIndex(({ id }) => id === tag_id),
      1,
    );
  return show(changed);
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const setup = JSON.parse(readFileSync(process.argv[2], "utf8"));
  const result = {
    initialize: () => ({
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "notes", version: "1" },
    }),
    "tools/list": () => ({ tools: setup.tools }),
    "tools/call": () => call(params.name, params.arguments, setup),
  }[method]?.();
  const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
