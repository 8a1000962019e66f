import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { draftAdapter, draftTools } from "../../src/author/init/adapter.js";
import { shippedFor } from "../../src/author/init/shipped.js";
import type { JsonObject } from "../../src/base/json.js";
import type { ToolDefinition } from "../../src/base/mcp.js";
import { buildRulebook } from "../../src/config/load.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { folder, KEYS, readback, ROOT, serve, write } from "../support/program.js";
import { NOTES_SERVER, NOTES_TOOLS, tool } from "./notes.js";

const load = (tools: ToolDefinition[]) =>
  buildRulebook({ adapters: { up: { path: "up.yaml", text: draftAdapter("up", tools) } }, policies: [] }).adapters.get(
    "up",
  )!;

describe("a drafted effect", () => {
  it.each<[string, string, JsonObject | undefined, string]>([
    ["get_ticket", "id", undefined, "read"],
    ["ticketsList", "", undefined, "read"],
    ["whoami", "", { readOnlyHint: true }, "read"],
    ["whoami", "", undefined, "irreversible"],
    ["get_or_create_user", "id", undefined, "irreversible"],
    ["read_query", "sql", undefined, "irreversible"],
    ["get_token", "", { readOnlyHint: false }, "irreversible"],
    ["delete_ticket", "id", { readOnlyHint: true }, "irreversible"],
    ["get_attachment", "id local_path?", { readOnlyHint: true }, "irreversible"],
    ["create_label", "name", { destructiveHint: false }, "write"],
    ["create_label", "name", undefined, "irreversible"],
    ["create_refund", "order_id", { destructiveHint: false }, "irreversible"],
  ])("of %s(%s) with %j is %s", (name, params, annotations, effect) => {
    expect(draftTools([tool(name, params, annotations)])[0]?.effect).toBe(effect);
  });
});

describe("a drafted check", () => {
  const readOf = (...tools: ToolDefinition[]) => draftTools(tools)[0]?.draft?.checks[0]?.read;

  it("binds the reader's arguments under other spellings", () => {
    expect(readOf(tool("deleteProject", "projectId"), tool("getProject", "id"))).toBe("get_project(args.projectId)");
    expect(readOf(tool("create_branch", "repo branch ref?"), tool("get_branch", "repo branch_name"))).toBe(
      "get_branch(args.repo, args.branch)",
    );
  });

  it("reads the record that owns a field", () => {
    const [drafted] = draftTools([
      tool("update_order_status", "order_id new_status"),
      tool("get_order_details", "order_id"),
    ]);
    expect(drafted?.draft?.checks[0]?.expect).toEqual({ status: "${args.new_status}" });
  });

  it("reads a new record by the key in the result, under the name that the description gives it", () => {
    const fork = { ...tool("fork_repository", "project_id"), description: "Fork a Forge project to your account" };
    expect(readOf(fork, tool("get_project", "project_id"))).toBe("get_project(string(new_project_id))");
    expect(readOf(tool("deploy_function", "name"), tool("get_function", "slug"))).toBe(
      "get_function(string(new_function_slug))",
    );
  });

  it("is left out where the record would be the same afterwards", () => {
    expect(readOf(tool("run_job", "job_id"), tool("get_job", "job_id"))).toBeUndefined();
    expect(readOf(tool("merge_branch", "branch_id"), tool("get_branch", "branch_id"))).toBeUndefined();
  });

  it("never reads another kind of record", () => {
    expect(readOf(tool("delete_issue_comment", "issue_id comment_id"), tool("get_issue", "issue_id"))).toBeUndefined();
    expect(readOf(tool("create_draft_note", "body"), tool("get_note", "note_id"))).toBeUndefined();
    expect(readOf(tool("create_repo", "name"), tool("search_repos", "query?"))).toBeUndefined();
  });

  it("never takes a change of membership for a change of the member", () => {
    const readers = [tool("get_user", "user_id"), tool("list_users")];
    for (const name of ["remove_user", "remove_group_user", "delete_user_from_group", "add_user_to_group"]) {
      expect(readOf(tool(name, "group_id user_id"), ...readers), name).toBeUndefined();
    }
  });

  it("finds a list whose name spells the owner differently, and no other owner's list", () => {
    const list = tool("get_ticket_comments", "ticket_id");
    for (const name of ["add_comment", "addCommentToTicket"]) {
      expect(readOf(tool(name, "ticket_id body"), list)).toBe("get_ticket_comments(args.ticket_id)");
    }
    expect(readOf(tool("add_ticket_file_comment", "ticket_id file_id body"), list)).toBeUndefined();
  });

  it("stays a loadable file whatever a server calls things", () => {
    const odd = tool("update_thing", "id");
    odd.inputSchema.properties = { id: { type: "string" }, 'a"} + b\n#': { type: "string" }, in: { type: "string" } };
    const adapter = load([odd, tool("get_thing", "id"), tool("x: y\n# z"), tool("__proto__")]);
    expect(adapter.tools.get("update_thing")?.[0]?.checks).toHaveLength(1);
    expect(adapter.tools.get("x: y\n# z")?.[0]?.effect).toBe("irreversible");
  });

  it.skipIf(lacksShared())("loads for every recorded catalog, and describes each tool", () => {
    const dir = join(SHARED!, "catalogs");
    for (const file of readdirSync(dir).filter((name) => name.endsWith(".json"))) {
      const { tools } = JSON.parse(readFileSync(join(dir, file), "utf8"));
      expect(load(tools).tools.size, file).toBe(tools.length);
    }
  });
});

it.skipIf(lacksShared())("a shipped adapter keeps all that it says, and gets drafts for what it leaves unread", () => {
  const { tools } = JSON.parse(readFileSync(join(SHARED!, "catalogs/zereight-gitlab.json"), "utf8"));
  const { text = "", hasDrafts } = shippedFor(tools)!;
  const [own, copy] = [parse(readFileSync(join(ROOT, "adapters/gitlab.yaml"), "utf8")), parse(text)];
  const filled = Object.keys(own.tools).filter(
    (name) => copy.tools[name].verify !== "none" && own.tools[name].verify === "none",
  );
  expect([hasDrafts, filled.includes("update_label")]).toEqual([true, true]);
  for (const name of filled) delete own.tools[name].verify;
  expect(copy).toMatchObject(own);
  expect(text.match(/# REVIEW: paired/g)).toHaveLength(filled.length);
  expect(() => buildRulebook({ adapters: { up: { path: "up.yaml", text } }, policies: [] })).not.toThrow();
});

describe("a drafted check of a status", () => {
  it("tells a record that moved from one that did not", async () => {
    const tools = [
      ...["get", "resolve", "resume"].map((verb) => tool(`${verb}_job`, "id")),
      tool("list_todos"),
      tool("mark_todo_done", "id"),
    ];
    const job = (status: string) => ({ "up.get_job": { status } });
    const todos = (...states: string[]) => ({ "up.list_todos": states.map((state) => ({ id: 1, state })) });
    const cases = [
      ["resolve_job", job("unresolved"), job("resolved"), "verified"],
      ["resolve_job", job("unresolved"), job("unresolved"), "mismatch"],
      ["resume_job", job("PAUSED"), job("warming_up"), "verified"],
      ["resume_job", job("PAUSED"), job("PAUSED"), "mismatch"],
      ["resume_job", job("asleep"), job("asleep"), "unverified"],
      ["mark_todo_done", todos("pending"), todos("done"), "verified"],
      ["mark_todo_done", todos("pending"), todos(), "verified"],
      ["mark_todo_done", todos("pending"), todos("pending"), "mismatch"],
      ["mark_todo_done", todos(), todos(), "unverified"],
    ].map(([name, facts, after, expect], n) => ({
      name: `${n}`,
      call: `up.${name as string}`,
      args: { id: "1" },
      facts,
      after,
      expect,
    }));
    const cwd = folder({
      "up.yaml": draftAdapter("up", tools),
      "up.test.yaml": { adapters: { up: "up.yaml" }, policies: [], cases },
    });
    const { stdout, stderr } = await readback(["test", "up.test.yaml"], { cwd });
    expect(stdout + stderr).toContain("9 passed, 0 failed");
  });
});

describe("drafted checks in the running proxy", () => {
  const WRITES = [
    ["create_note", { title: "Second" }],
    ["update_note", { note_id: "1", title: "Changed", pinned: true }],
    ["close_note", { note_id: "1" }],
    ["add_tag", { note_id: "1", name: "red" }],
    ["remove_tag", { note_id: "1", tag_id: 1 }],
    ["delete_note", { note_id: "1" }],
  ] as const;

  /** Each write is isolated from the others' locks, since a dropped one leaves its lock unsettled. */
  async function outcomes(style: string, drops: boolean) {
    const dir = folder({ "setup.json": { tools: NOTES_TOOLS, style, drops: false } });
    const proxy = await serve(
      {
        upstreams: {
          up: { command: process.execPath, args: [NOTES_SERVER, join(dir, "setup.json")], adapter: "up.yaml" },
        },
        policies: "policy.yaml",
      },
      {
        "up.yaml": `${draftAdapter("up", NOTES_TOOLS)}\ndefaults: { settle: 0s }\n`,
        "policy.yaml": "{ allow: up.*, rules: { id: all, tools: up.*, then: auto_approve } }",
      },
    );
    const found: string[] = [];
    for (const [name, args] of WRITES) {
      for (const dropping of drops ? [true, false] : [false]) {
        write(dir, { "setup.json": { tools: NOTES_TOOLS, style, drops: dropping } });
        const run = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent", isolated: true });
        const result = await (await overHttp(proxy, run.body.token)).call(name, args);
        found.push(receiptOf(result).outcome);
      }
    }
    return found;
  }

  it.each(["bare", "wrapped"])(
    "catch each dropped write and verify each real one when answers are %s",
    async (style) => {
      expect(await outcomes(style, true)).toEqual(WRITES.flatMap(() => ["mismatch", "verified"]));
    },
  );

  it.each([
    ["prose", ["unverified", "unverified", "unverified", "unverified", "unverified", "verified"]],
    ["renamed", ["unverified", "verified", "unverified", "unverified", "verified", "verified"]],
  ])("step aside, and raise no mismatch, when answers are %s", async (style, expected) => {
    expect(await outcomes(style, false)).toEqual(expected);
  });
});
