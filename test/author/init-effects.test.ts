import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { draftTools } from "../../src/author/init/adapter.js";
import type { JsonObject } from "../../src/base/json.js";
import type { ToolDefinition } from "../../src/base/mcp.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { tool } from "./notes.js";

const HARMLESS = { destructiveHint: false };
const effectOf = (...tools: ToolDefinition[]) => draftTools(tools)[0]?.effect;

describe("a tool with a reading word in its name", () => {
  it.each([
    ["notifyReadList", "", ""],
    ["inbox_read", "id", "Marks a thread as read"],
    ["mailing_list_join", "address", ""],
    ["reorder_list", "id", ""],
    ["list_clear", "id", ""],
    ["list_merge", "from to", ""],
    ["search_index_rebuild", "", ""],
    ["find_text_and_swap", "text", ""],
    ["get_next_job", "", ""],
    ["read_query", "query", ""],
    ["get_messages", "", "Returns unread messages and marks them as read."],
    ["get_messages", "mark_seen?:boolean", ""],
    ["get_inbox", "", "Get the mail, marking it as read."],
    ["get_counter", "", "Atomically increments the counter."],
    ["get_api_key", "", "This tool generates a key."],
    ["get_report", "", "Runs the report."],
  ])("is held if it may write: %s(%s) %s", (name, params, description) => {
    expect(effectOf({ ...tool(name, params), description })).toBe("irreversible");
  });

  it.each([
    ["get_merge_request", ""],
    ["list_workflow_runs", ""],
    ["orgListUsers", ""],
    ["pods_get", ""],
    ["repoGetArchive", "Get an archive of a repository"],
    ["notifyGetList", "List notification threads"],
    ["issue_read", "Get an issue with its comments."],
  ])("is a read if nothing says otherwise: %s %s", (name, description) => {
    expect(effectOf({ ...tool(name, "id"), description })).toBe("read");
  });

  it("is held if its name contradicts readOnlyHint", () => {
    expect(effectOf(tool("disable_user", "id", { readOnlyHint: true }))).toBe("irreversible");
  });
});

describe("a write that calls itself harmless", () => {
  it.each([
    ["update_ticket_status", "id status"],
    ["jira_create_issue", "title description? labels?:array"],
    ["create_branch", "name ref"],
  ])("is plain if it only writes content: %s(%s)", (name, params) => {
    expect(effectOf(tool(name, params, HARMLESS))).toBe("write");
  });

  it.each([
    ["update_team", "id name"],
    ["add_user_to_group", "user_id group_id"],
    ["update_branch_protection", "name"],
    ["create_firewall_rule", "name"],
    ["create_shared_folder", "name"],
    ["update_gizmo", "id name"],
    ["update_document", "id visibility"],
    ["update_document", "id owner"],
    ["update_document", "id world_readable:boolean"],
    ["update_ticket", "id fields:object"],
    ["update_ticket", "id data:object"],
    ["add_comment", "body notify:boolean"],
  ])("is held if its name or an argument may do more: %s(%s)", (name, params) => {
    expect(effectOf(tool(name, params, HARMLESS))).toBe("irreversible");
  });

  it.each<JsonObject>([
    { type: "string", enum: ["draft", "published"] },
    { type: "array", items: { type: "object", properties: { role: { type: "string" } } } },
    { type: "string", description: "One of draft, private" },
    { type: "object" },
    { $ref: "#" },
  ])("is held for what an argument holds: %j", (state) => {
    const inputSchema = { type: "object", properties: { state } };
    expect(effectOf({ name: "update_page", inputSchema, annotations: HARMLESS })).toBe("irreversible");
  });
});

it.skipIf(lacksShared())("Gitea's tools are plain writes only where they edit issues", () => {
  const { tools } = JSON.parse(readFileSync(join(SHARED!, "faults/data/gitea-tools.json"), "utf8"));
  const named = (wanted: string) => draftTools(tools).flatMap((each) => (each.effect === wanted ? each.tool.name : []));
  expect(named("write")).toContain("issueEditComment");
  expect(named("write").filter((name) => !name.startsWith("issue"))).toEqual([]);
  expect(named("read")).toEqual(
    tools.map(({ name }: ToolDefinition) => name).filter((name: string) => /^[a-z]+(Get|List)/.test(name)),
  );
});
