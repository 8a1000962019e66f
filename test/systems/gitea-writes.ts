import { generateKeyPairSync } from "node:crypto";
import { type Gitea, PASSWORD } from "../support/gitea.js";

type Args = Record<string, unknown>;
/** `made` has what each earlier write answered, by its tool. */
export type GiteaWrite = [tool: string, args: Args | ((made: Record<string, any>) => Args | Promise<Args>)];

const repo = { owner: "admin", repo: "shop" };
const issue = { ...repo, index: 1 };
const org = { org: "acme" };
const hook = {
  type: "gitea",
  config: { url: "http://127.0.0.1:9/", content_type: "json" },
  events: ["push"],
  active: false,
};

function sshKey() {
  const raw = generateKeyPairSync("ed25519").publicKey.export({ format: "der", type: "spki" }).subarray(-32);
  return `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), raw]).toString("base64")}`;
}

/** Writes in an order in which each finds what it needs. */
export function giteaWrites(gitea: Gitea): GiteaWrite[] {
  const shaOf = async (path: string) => (await gitea.api("GET", `/repos/admin/shop/contents/${path}`)).sha;
  const file = { ...repo, filepath: "docs/read me.md" };
  return [
    [
      "adminCreateUser",
      { body: { username: "kim", email: "kim@example.com", password: PASSWORD, must_change_password: false } },
    ],
    ["createCurrentUserRepo", { body: { name: "shop", description: "The shop", auto_init: true } }],
    ["repoEdit", { ...repo, body: { description: "The web shop", website: "https://example.com" } }],
    ["repoUpdateTopics", { ...repo, body: { topics: ["web", "retail"] } }],
    ["repoAddTopic", { ...repo, topic: "sales" }],
    ["repoDeleteTopic", { ...repo, topic: "web" }],
    ["repoAddCollaborator", { ...repo, collaborator: "kim", body: { permission: "write" } }],
    ["issueCreateLabel", { ...repo, body: { name: "bug", color: "ee0701", description: "Broken" } }],
    ["issueEditLabel", (made) => ({ ...repo, id: made.issueCreateLabel.id, body: { name: "defect" } })],
    ["issueCreateMilestone", { ...repo, body: { title: "1.0", description: "First" } }],
    [
      "issueEditMilestone",
      (made) => ({ ...repo, id: String(made.issueCreateMilestone.id), body: { state: "closed" } }),
    ],
    ["issueCreateIssue", { ...repo, body: { title: "Cart is empty", body: "Steps: none", assignees: ["kim"] } }],
    ["issueEditIssue", { ...issue, body: { title: "Cart loses items", body: "Steps: add one" } }],
    ["issueAddLabel", (made) => ({ ...issue, body: { labels: [made.issueCreateLabel.id] } })],
    ["issueRemoveLabel", (made) => ({ ...issue, id: made.issueCreateLabel.id })],
    ["issueReplaceLabels", { ...issue, body: { labels: ["defect"] } }],
    ["issueClearLabels", issue],
    ["issueCreateComment", { ...issue, body: { body: "I see it too" } }],
    ["issueEditComment", (made) => ({ ...repo, id: made.issueCreateComment.id, body: { body: "Me too" } })],
    ["issuePostCommentReaction", (made) => ({ ...repo, id: made.issueCreateComment.id, body: { content: "+1" } })],
    ["issuePostIssueReaction", { ...issue, body: { content: "heart" } }],
    ["issueDeleteIssueReaction", { ...issue, body: { content: "heart" } }],
    ["issueDeleteComment", (made) => ({ ...repo, id: made.issueCreateComment.id })],
    ["issueAddTime", { ...issue, body: { time: 600 } }],
    ["issueDeleteTime", (made) => ({ ...issue, id: made.issueAddTime.id })],
    ["issueLockIssue", { ...issue, body: { lock_reason: "Spam" } }],
    ["issueUnlockIssue", issue],
    ["repoCreateFile", { ...file, body: { content: btoa("one\n"), message: "Add" } }],
    ["repoUpdateFile", async () => ({ ...file, body: { content: btoa("two\n"), sha: await shaOf(file.filepath) } })],
    ["repoDeleteFile", async () => ({ ...file, body: { sha: await shaOf(file.filepath) } })],
    ["repoCreateBranch", { ...repo, body: { new_branch_name: "fix", old_ref_name: "main" } }],
    ["repoCreateFile", { ...repo, filepath: "fix.txt", body: { content: btoa("fix\n"), branch: "fix" } }],
    ["repoCreatePullRequest", { ...repo, body: { title: "Fix the cart", head: "fix", base: "main" } }],
    ["repoEditPullRequest", { ...repo, index: 2, body: { title: "Keep the cart's items" } }],
    ["repoCreatePullReview", { ...repo, index: 2, body: { body: "Looks right", event: "COMMENT" } }],
    ["repoDeletePullReview", (made) => ({ ...repo, index: 2, id: made.repoCreatePullReview.id })],
    ["repoMergePullRequest", { ...repo, index: 2, body: { Do: "merge" } }],
    ["repoDeleteBranch", { ...repo, branch: "fix" }],
    [
      "repoCreateStatus",
      (made) => ({ ...repo, sha: made.repoCreateFile.commit.sha, body: { context: "ci", state: "success" } }),
    ],
    ["repoCreateTag", { ...repo, body: { tag_name: "v0.9", target: "main", message: "Beta" } }],
    ["repoDeleteTag", { ...repo, tag: "v0.9" }],
    ["repoCreateRelease", { ...repo, body: { tag_name: "v1.0", name: "One", target_commitish: "main" } }],
    [
      "repoEditRelease",
      (made) => ({ ...repo, id: made.repoCreateRelease.id, body: { name: "First", prerelease: true } }),
    ],
    ["repoDeleteRelease", (made) => ({ ...repo, id: made.repoCreateRelease.id })],
    ["repoCreateBranchProtection", { ...repo, body: { rule_name: "stable", required_approvals: 1 } }],
    ["repoEditBranchProtection", { ...repo, name: "stable", body: { required_approvals: 2 } }],
    ["repoDeleteBranchProtection", { ...repo, name: "stable" }],
    ["repoCreateTagProtection", { ...repo, body: { name_pattern: "v*", whitelist_usernames: ["kim"] } }],
    [
      "repoEditTagProtection",
      (made) => ({ ...repo, id: made.repoCreateTagProtection.id, body: { name_pattern: "r*" } }),
    ],
    ["repoCreateHook", { ...repo, body: hook }],
    [
      "repoEditHook",
      (made) => ({ ...repo, id: made.repoCreateHook.id, body: { branch_filter: "stable", events: ["push"] } }),
    ],
    ["repoDeleteHook", (made) => ({ ...repo, id: made.repoCreateHook.id })],
    ["repoCreateKey", { ...repo, body: { title: "deploy", key: sshKey(), read_only: true } }],
    ["repoDeleteKey", (made) => ({ ...repo, id: made.repoCreateKey.id })],
    ["createRepoVariable", { ...repo, variablename: "REGION", body: { value: "eu", description: "Where" } }],
    ["updateRepoVariable", { ...repo, variablename: "REGION", body: { value: "us" } }],
    ["deleteRepoVariable", { ...repo, variablename: "REGION" }],
    ["updateRepoSecret", { ...repo, secretname: "TOKEN", body: { data: "s3cret-value" } }],
    ["deleteRepoSecret", { ...repo, secretname: "TOKEN" }],
    ["repoCreateWikiPage", { ...repo, body: { title: "Home", content_base64: btoa("Hello") } }],
    ["repoEditWikiPage", { ...repo, pageName: "Home", body: { title: "Home", content_base64: btoa("Welcome") } }],
    ["repoDeleteWikiPage", { ...repo, pageName: "Home" }],
    ["userCurrentPutStar", repo],
    ["userCurrentDeleteStar", repo],
    ["userCurrentDeleteSubscription", repo],
    ["userCurrentPutSubscription", repo],
    ["userCurrentPutFollow", { username: "kim" }],
    ["userCurrentDeleteFollow", { username: "kim" }],
    ["updateUserSettings", { body: { full_name: "Ada Admin", location: "Lyon" } }],
    ["userAddEmail", { body: { emails: ["ada@example.com"] } }],
    ["userDeleteEmail", { body: { emails: ["ada@example.com"] } }],
    ["userCreateOAuth2Application", { body: { name: "till", redirect_uris: ["https://example.com/back"] } }],
    ["userDeleteOAuth2Application", (made) => ({ id: made.userCreateOAuth2Application.id })],
    ["orgCreate", { body: { username: "acme", full_name: "Acme" } }],
    ["orgEdit", { ...org, body: { description: "Makes everything" } }],
    ["orgCreateLabel", { ...org, body: { name: "urgent", color: "ff0000" } }],
    ["orgDeleteLabel", (made) => ({ ...org, id: made.orgCreateLabel.id })],
    ["createOrgRepo", { ...org, body: { name: "site" } }],
    [
      "orgCreateTeam",
      { ...org, body: { name: "devs", description: "Developers", units_map: { "repo.code": "read" } } },
    ],
    ["orgEditTeam", (made) => ({ id: made.orgCreateTeam.id, body: { name: "devs", description: "Builders" } })],
    ["orgAddTeamMember", (made) => ({ id: made.orgCreateTeam.id, username: "kim" })],
    ["orgAddTeamRepository", (made) => ({ id: made.orgCreateTeam.id, ...org, repo: "site" })],
    ["orgRemoveTeamMember", (made) => ({ id: made.orgCreateTeam.id, username: "kim" })],
    ["orgDeleteTeam", (made) => ({ id: made.orgCreateTeam.id })],
    ["repoEdit", { owner: "acme", repo: "site", body: { name: "www" } }],
    ["repoDelete", { owner: "acme", repo: "www" }],
    ["orgDelete", org],
    ["repoDeleteCollaborator", { ...repo, collaborator: "kim" }],
    ["issueDeleteMilestone", (made) => ({ ...repo, id: String(made.issueCreateMilestone.id) })],
    ["issueDeleteLabel", (made) => ({ ...repo, id: made.issueCreateLabel.id })],
    ["issueDelete", issue],
  ];
}
