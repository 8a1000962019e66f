import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { ROOT, serve } from "../support/program.js";
import { BLOCK, DONE, failure, HOME, NOTES, notion, OLD, TASK, TASKS } from "./backends/notion.js";
import { approvedRun } from "./servers.js";
import { itReadsBack } from "./writes.js";

const text = (...parts: string[]) => parts.map((content) => ({ text: { content } }));
const paragraph = (content: string) => ({ paragraph: { rich_text: text(content) } });
const bare = (id: string) => id.replaceAll("-", "");

async function start(policies: string, files = {}) {
  const backend = await notion();
  const server = {
    command: process.execPath,
    args: [join(ROOT, "node_modules/@notionhq/notion-mcp-server/bin/cli.mjs")],
    env: { BASE_URL: backend.url, NOTION_TOKEN: "test-token" },
  };
  return { backend, proxy: await serve({ upstreams: { notion: { ...server, adapter: "notion" } }, policies }, files) };
}

describe("the Notion adapter, with the real server", () => {
  let rig: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (rig = await start("notion")));

  const row = {
    title: { title: text("Ship ", "it") },
    Stage: { select: { id: "id-Closed" } },
    Tags: { multi_select: [{ name: "urgent" }, { name: "Q3" }] },
    Due: { date: { start: "2025-03-01T09:30:45Z" } },
    Done: { checkbox: false },
    Owner: { people: [{ id: bare(HOME) }] },
  };
  const bold = { Name: { title: [{ text: { content: "Task" }, annotations: { bold: true } }] } };
  const new_str = "# Plan\n\n* **Buy** 12 eggs\n\n7. See [the shop](https://example.com)\n8. Cook\n";
  itReadsBack(
    () => rig,
    [
      ["API-post-page", { parent: { database_id: TASKS }, properties: row, icon: '{"emoji":"🚀"}' }],
      [
        "API-post-page",
        {
          parent: JSON.stringify({ page_id: bare(HOME) }),
          properties: { title: text("Minutes") },
          children: [JSON.stringify(paragraph("One")), { object: "block", type: "divider", divider: {} }],
        },
      ],
      ["API-patch-page", { page_id: bare(TASK), properties: JSON.stringify(row) }],
      ["API-patch-page", { page_id: TASK, properties: { Cost: { number: null }, Stage: { select: null } } }],
      ["API-patch-page", { page_id: DONE, properties: bold }],
      ["API-patch-page", { page_id: OLD, in_trash: true }],
      ["API-patch-block-children", { block_id: HOME, children: ["Line", "", "Line"].map(paragraph) }],
      ["API-create-a-comment", { parent: { page_id: bare(NOTES) }, rich_text: text("Looks ", "good.") }],
      ["API-update-page-markdown", { page_id: NOTES, type: "replace_content", replace_content: { new_str } }],
      ["API-delete-a-block", { block_id: BLOCK }],
    ],
  );

  it("turns a failure that the server calls a success into an error", async () => {
    const agent = await overHttp(rig.proxy);
    const answers = [
      await agent.call("API-retrieve-a-page", { page_id: BLOCK }),
      await agent.call("API-patch-page", { page_id: TASK, properties: { Colour: { number: 1 } } }),
      await agent.call("API-patch-page", { page_id: BLOCK, properties: { Cost: { number: 1 } } }),
    ];
    expect(answers.map((answer) => [answer.isError, receiptOf(answer).outcome, receiptOf(answer).class])).toEqual([
      [true, "failed", "not_found"],
      [true, "failed", "invalid_arguments"],
      [true, "failed", "not_found"],
    ]);
  });

  it("finds a comment whose reply was lost, and does not guess at a page", async () => {
    const { call } = await approvedRun(rig.proxy);
    const lost = { stored: true, refusal: failure(504, "gateway_timeout") };
    rig.backend.nextWrite = lost;
    expect(await call("API-create-a-comment", { parent: { page_id: HOME }, rich_text: text("Once") })).toBe("verified");
    rig.backend.nextWrite = lost;
    expect(await call("API-post-page", { parent: { page_id: HOME }, properties: {} })).toBe("unknown");
  });

  it("hides people's email addresses", async () => {
    const page = textOf(await (await overHttp(rig.proxy)).call("API-retrieve-a-page", { page_id: TASK }));
    expect(page).toContain('"email":"[redacted]"');
  });

  it("beyond the starter, reads a move back", async () => {
    const { proxy, backend } = await start("all.yaml", { "all.yaml": { allow: ["notion.*"] } });
    const { call } = await approvedRun(proxy);
    const move = (page_id: string) => call("API-move-page", { page_id, parent: { type: "page_id", page_id: HOME } });
    expect(await move(NOTES)).toBe("verified after approval");
    backend.dropping = true;
    expect(await move(OLD)).toBe("mismatch after approval");
  });
});
