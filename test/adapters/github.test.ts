import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { overHttp, receiptOf } from "../support/clients.js";
import { KEYS, ROOT, serve } from "../support/program.js";
import { github } from "./backends/github.js";
import { itReadsBack, type Write } from "./writes.js";

const repository = { owner: "acme", repo: "shop" };
const inRepository = (writes: Write[]) => writes.map(([tool, args]): Write => [tool, { ...repository, ...args }]);

async function start() {
  const backend = await github(Object.keys(parse(readFileSync(join(ROOT, "adapters/github.yaml"), "utf8")).tools));
  const upstreams = {
    github: { url: `${backend.url}/mcp`, adapter: "github" },
    "github-api": { http: backend.url, adapter: "github-api" },
  };
  return { backend, proxy: await serve({ upstreams, policies: "github" }) };
}

describe("the GitHub adapter, with stand-ins for the server and the REST API", () => {
  let rig: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (rig = await start()));

  const commit = { branch: "work", message: "Fix" };
  const body = "It's <b>slow</b>\r\n<!-- since Monday -->\n";
  itReadsBack(
    () => rig,
    inRepository([
      [
        "issue_write",
        { method: "create", title: "Crash ", body, labels: ["UI", "bug"], assignees: ["ada"], milestone: 2 },
      ],
      ["issue_write", { method: "update", issue_number: 1, labels: ["Bug"] }],
      ["issue_write", { method: "update", issue_number: 1, state: "closed", title: "" }],
      ["issue_write", { method: "update", issue_number: 1, labels: [] }],
      ["add_issue_comment", { issue_number: 1, body }],
      ["create_branch", { branch: "fix/crash" }],
      ["create_or_update_file", { ...commit, path: "docs/é.md", content: "é\r\n".repeat(50) }],
      ["push_files", { ...commit, files: ["b.txt", "src/c.txt"].map((path) => ({ path, content: path })) }],
      ["delete_file", { ...commit, path: "a.txt" }],
      ["create_pull_request", { title: "Mend", head: "acme:work", base: "main", draft: true, reviewers: ["ada"] }],
      ["update_pull_request", { pullNumber: 2, draft: false }],
      ["update_pull_request", { pullNumber: 2, reviewers: ["Ada"] }],
      ["merge_pull_request", { pullNumber: 3 }],
    ]),
  );

  it("does not verify a pull request whose reviewer was not asked", async () => {
    const agent = await overHttp(rig.proxy);
    const pull = { ...repository, title: "Review", head: "work", base: "main", reviewers: ["ada", "stranger"] };
    expect(receiptOf(await agent.call("create_pull_request", pull)).outcome).toBe("mismatch");
  });

  it("does not merge commits that were pushed after the approver looked", async () => {
    const agent = await overHttp(rig.proxy);
    const merge = async () => receiptOf(await agent.call("merge_pull_request", { ...repository, pullNumber: 4 }));
    const { approval } = await merge();
    const pull = rig.backend.state.issues[3]!;
    pull.head.sha = "3c4d";
    await rig.proxy.api(KEYS.first, "POST", `/v1/approvals/${approval}/decision`, { decision: "approve" });
    await expect.poll(merge, { timeout: 30_000 }).toMatchObject({ outcome: "rejected", reason: "stale" });
    expect(pull.merged_at).toBeNull();
  });
});
