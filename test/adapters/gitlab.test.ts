import { beforeAll, describe, expect, it } from "vitest";
import { serve } from "../support/program.js";
import { gitlab } from "./backends/gitlab.js";
import { Refusal } from "./backends/rest.js";
import { approvedRun, gitlabServer } from "./servers.js";
import { itReadsBack, type Write } from "./writes.js";

const project_id = "acme/shop";
const inProject = (writes: Write[]) => writes.map(([tool, args]): Write => [tool, { project_id, ...args }]);

async function start(policies: string, files = {}) {
  const backend = await gitlab();
  const server = gitlabServer(backend.url);
  return { backend, proxy: await serve({ upstreams: { gitlab: { ...server, adapter: "gitlab" } }, policies }, files) };
}

describe("the GitLab adapter, with the real server", () => {
  let rig: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (rig = await start("gitlab")));

  const commit = { branch: "work", commit_message: "Fix" };
  itReadsBack(
    () => rig,
    inProject([
      [
        "create_issue",
        { title: " Crash ", description: "One\r\ntwo\n", labels: ["ui", "bug, a.b"], assignee_ids: [3, 2] },
      ],
      ["update_issue", { issue_iid: "1", state_event: "close", due_date: "2025-02-01", milestone_id: "0" }],
      ["update_issue", { issue_iid: "2", labels: ["bug"], assignee_ids: [] }],
      ["create_issue_note", { issue_iid: "1", body: "+1" }],
      ["create_note", { noteable_type: "issue", noteable_iid: "2", body: "Seen.\n" }],
      ["create_merge_request_note", { merge_request_iid: "2", body: "Ready." }],
      ["create_merge_request_thread", { merge_request_iid: "3", body: "Is this safe?" }],
      ["create_merge_request_discussion_note", { merge_request_iid: "1", discussion_id: "d0", body: "For speed." }],
      ["create_branch", { branch: "fix/crash" }],
      ["create_or_update_file", { ...commit, file_path: "docs/é.md", content: "One\r\né\n" }],
      [
        "push_files",
        {
          ...commit,
          files: [
            { file_path: "logo.png", content: "iVBOR/8=", encoding: "base64" },
            { file_path: "a.txt", action: "update", content: btoa("new"), encoding: "base64" },
            { file_path: "b.txt", action: "delete" },
            { file_path: "d.txt", action: "move", previous_path: "c.txt" },
          ],
        },
      ],
      [
        "create_merge_request",
        { title: "Draft: Mend", source_branch: "work", target_branch: "main", reviewer_ids: [2] },
      ],
      ["update_merge_request", { source_branch: "one", title: "Fix" }],
      ["merge_merge_request", { merge_request_iid: "1", sha: "1a2b" }],
      ["merge_merge_request", { merge_request_iid: "2", sha: "1a2b", auto_merge: true }],
    ]),
  );

  it("finds an issue whose reply was lost, and does not open it twice", async () => {
    const { call } = await approvedRun(rig.proxy);
    rig.backend.nextWrite = { stored: true, refusal: new Refusal(502, "Bad Gateway") };
    expect(await call("create_issue", { project_id, title: "Once" })).toBe("verified");
    expect(rig.backend.state.records.issues!.filter(({ title }) => title === "Once")).toHaveLength(1);
  });

  it("does not verify a rename that left the old file", async () => {
    const { call } = await approvedRun(rig.proxy);
    const rename = { project_id, ...commit, file_path: "e.txt", previous_path: "a.txt", content: "new" };
    expect(await call("create_or_update_file", rename)).toBe("mismatch");
  });

  it("reports a write that GitLab refuses as failed", async () => {
    const { call } = await approvedRun(rig.proxy);
    expect([
      await call("create_branch", { project_id, branch: "work" }),
      await call("update_issue", { project_id, issue_iid: "99", labels: ["bug"] }),
    ]).toEqual(["failed", "failed"]);
  });

  it("beyond the starter, reads deletions back and sees that GitLab ignores `draft`", async () => {
    const { proxy } = await start("all.yaml", { "all.yaml": { allow: ["gitlab.*"] } });
    const { call } = await approvedRun(proxy);
    expect([
      await call("delete_issue", { project_id, issue_iid: "3" }),
      await call("delete_branch", { project_id, branch_name: "old" }),
      await call("create_merge_request", {
        project_id,
        title: "A",
        source_branch: "work",
        target_branch: "main",
        draft: true,
      }),
    ]).toEqual(["verified after approval", "verified after approval", "mismatch"]);
  });
});
