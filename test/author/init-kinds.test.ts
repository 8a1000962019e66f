import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { draftAdapter } from "../../src/author/init/adapter.js";
import type { ToolDefinition } from "../../src/base/mcp.js";
import { gitlab } from "../adapters/backends/gitlab.js";
import { approvedRun, gitlabServer, serverCommand } from "../adapters/servers.js";
import type { Write } from "../adapters/writes.js";
import { connectTo } from "../support/clients.js";
import { folder, readback, serve } from "../support/program.js";
import { tool } from "./notes.js";

/** The proxy in front of `server`, with only what the general rules draft. */
async function drafted(server: { command: string; args: string[]; env?: Record<string, string> }) {
  const { tools } = await (await connectTo(server, { sdk: "v1" })).client.listTools();
  const proxy = await serve(
    { upstreams: { up: { ...server, adapter: "up.yaml" } }, policies: "policy.yaml" },
    {
      "up.yaml": `${draftAdapter("up", tools as ToolDefinition[])}\ndefaults: { settle: 0s }\n`,
      "policy.yaml": "{ allow: up.*, rules: { id: all, tools: up.*, then: auto_approve } }",
    },
  );
  return async (writes: Write[]) => {
    const outcomes = [];
    for (const [name, args] of writes) outcomes.push(`${name} ${await (await approvedRun(proxy)).call(name, args)}`);
    return outcomes;
  };
}

const all = (writes: Write[], outcome: string) => writes.map(([name]) => `${name} ${outcome}`);

describe("drafted checks with real servers", () => {
  it("verify edits, moves and folders", async () => {
    const data = folder({ "a.txt": "one\n  two\nthree\n" });
    const [path, dir] = [join(data, "a.txt"), join(data, "d")];
    const edits = [
      { oldText: "one\n  two", newText: "1\n  two" },
      { oldText: "two\nthree", newText: "2\n3" },
    ];
    const writes: Write[] = [
      ["edit_file", { path, edits }],
      ["write_file", { path, content: "padded\n" }],
      ["create_directory", { path: dir }],
      ["move_file", { source: path, destination: join(dir, "b.txt") }],
      ["move_file", { source: dir, destination: join(data, "e") }],
    ];
    expect(await (await drafted(serverCommand("filesystem", data)))(writes)).toEqual(all(writes, "verified"));
  });

  it("verify batches", async () => {
    const entities = ["a", "b"].map((name) => ({ name, entityType: "person", observations: [] }));
    const relations = [{ from: "a", to: "b", relationType: "knows" }];
    const writes: Write[] = [
      ["create_entities", { entities }],
      ["create_relations", { relations }],
      ["add_observations", { observations: [{ entityName: "a", contents: ["Tall", "tall", "kind"] }] }],
      ["delete_observations", { deletions: [{ entityName: "a", observations: ["Tall"] }] }],
      ["delete_relations", { relations }],
      ["delete_entities", { entityNames: ["a", "b"] }],
    ];
    const send = await drafted({ ...serverCommand("memory"), env: { MEMORY_FILE_PATH: join(folder(), "m.jsonl") } });
    expect(await send(writes)).toEqual(all(writes, "verified"));
  });

  it("tell stored posts and files from dropped ones, and leave a mixed batch unverified", async () => {
    const backend = await gitlab();
    const send = await drafted(gitlabServer(backend.url));
    const project_id = "acme/shop";
    const push = (...files: object[]): Write => [
      "push_files",
      { project_id, branch: "work", commit_message: "Fix", files },
    ];
    const writes: Write[] = [
      ["create_issue_note", { project_id, issue_iid: "2", body: "Seen." }],
      ["create_merge_request_thread", { project_id, merge_request_iid: "1", body: "Safe?" }],
      push({ file_path: "x.txt", content: "x\n" }, { file_path: "a.txt", content: "y", action: "update" }),
    ];
    backend.dropping = true;
    expect(await send(writes)).toEqual(all(writes, "mismatch"));
    backend.dropping = false;
    expect(await send(writes)).toEqual(all(writes, "verified"));
    const mixed = push({ file_path: "z.txt", content: "z" }, { file_path: "b.txt", action: "delete" });
    expect(await send([mixed])).toEqual(["push_files unverified"]);
  });
});

it("each drafted kind of check tells an honest write from a dropped one", async () => {
  const tools = [
    tool("get_contact", "contact_id"),
    tool("archive_contact", "contact_id"),
    tool("rename_contact", "contact_id newName"),
    tool("update_contact", "contact_id fields:object"),
    tool("add_tags", "contact_id tags:array"),
    tool("remove_tags", "contact_id tags:array"),
    tool("delete_contacts", "ids:array"),
    {
      name: "update_contacts",
      inputSchema: {
        type: "object",
        required: ["contacts"],
        properties: { contacts: { type: "array", items: tool("", "id name?").inputSchema } },
      },
    },
    tool("get_draft", "id"),
    tool("send_draft", "id"),
    tool("list_todos"),
    tool("mark_all_todos_done"),
    tool("list_threads", "page_id"),
    tool("update_comment", "page_id comment_id body"),
    tool("read_file", "path"),
    tool("edit_file", "path old_string new_string"),
  ];
  const contact_id = "1";
  const thread = (body: string) => [{ id: 7, body }];
  const rows: [string, object, string, unknown, unknown][] = [
    ["archive_contact", { contact_id }, "get_contact", { archived: false }, { archived: true }],
    ["rename_contact", { contact_id, newName: "B" }, "get_contact", { name: "A" }, { name: "B" }],
    ["update_contact", { contact_id, fields: { n: 2 } }, "get_contact", { n: 1 }, { n: 2 }],
    ["add_tags", { contact_id, tags: ["VIP"] }, "get_contact", { tags: [] }, { tags: ["vip"] }],
    ["remove_tags", { contact_id, tags: ["a"] }, "get_contact", { tags: ["a", "b"] }, { tags: ["b"] }],
    ["delete_contacts", { ids: ["1", "2"] }, "get_contact", { id: 1 }, null],
    ["update_contacts", { contacts: [{ id: "1", name: "B" }] }, "get_contact", { name: "A" }, { name: "B" }],
    ["send_draft", { id: "1" }, "get_draft", { id: 1 }, null],
    ["mark_all_todos_done", {}, "list_todos", [{ id: 1, state: "pending" }], []],
    ["update_comment", { page_id: "1", comment_id: "7", body: "B" }, "list_threads", thread("A"), thread("B")],
    ["edit_file", { path: "a", old_string: "b", new_string: "c" }, "read_file", { text: "a b" }, { text: "a c" }],
  ];
  const cases = rows.flatMap(([name, args, reader, before, after]) =>
    Object.entries({ verified: after, mismatch: before }).map(([outcome, then]) => ({
      name: `${name} ${outcome}`,
      call: `up.${name}`,
      args,
      facts: { [`up.${reader}`]: before },
      after: { [`up.${reader}`]: then },
      expect: outcome,
    })),
  );
  const cwd = folder({
    "up.yaml": draftAdapter("up", tools),
    "up.test.yaml": { adapters: { up: "up.yaml" }, policies: [], cases },
  });
  const { stdout, stderr } = await readback(["test", "up.test.yaml"], { cwd });
  expect(stdout + stderr).toContain(`${cases.length} passed, 0 failed`);
});
