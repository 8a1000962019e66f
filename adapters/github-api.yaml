# yaml-language-server: $schema=../schemas/adapter.json
description: GitHub's REST API, as an http upstream named github-api. The adapter github reads back through it.

lookups:
  repository(owner, repo):
    get: /repos/${owner}/${repo}
    select: '{"default_branch": result.default_branch, "private": result.private}'
  issue(owner, repo, number):
    get: /repos/${owner}/${repo}/issues/${number}
    select: as_issue(result)
  pull(owner, repo, number):
    get: /repos/${owner}/${repo}/pulls/${number}
    select: as_pull(result)
  branch(owner, repo, name):
    get: /repos/${owner}/${repo}/branches/${name}
    select: '{"sha": result.commit.sha, "protected": result.protected}'
  file(owner, repo, branch, path):
    get: /repos/${owner}/${repo}/contents/${path}?ref=refs/heads/${branch}
    select: '{"content": from_base64(default(result.content, ""))}' # empty above 1 MB

  # Only the first page of these is wanted.
  newest_issues(owner, repo):
    get: /repos/${owner}/${repo}/issues?state=all&sort=created&direction=desc&per_page=30
    truncated: "false"
    select: result.filter(i, !has(i.pull_request)).map(i, as_issue(i))
  newest_pulls(owner, repo):
    get: /repos/${owner}/${repo}/pulls?state=all&sort=created&direction=desc&per_page=30
    truncated: "false"
    select: result.map(p, as_pull(p))
  newest_comments(owner, repo, number):
    get: /repos/${owner}/${repo}/issues/comments?sort=created&direction=desc&per_page=50
    truncated: "false"
    select: 'result.filter(c, c.issue_url.endsWith("/" + string(number))).map(c, {"id": c.id, "body": tidy(c.body)})'

let:
  tidy(text): default(text, "").replace("\r", "").trim()
  set(names): 'merge(names.map(name, {name.lower(): true}))'
  shared(r): '{"id": r.id, "number": r.number, "title": tidy(r.title), "body": tidy(r.body), "state": r.state}'
  as_issue(i): >
    merge(shared(i), {"labels": set(i.labels.map(l, l.name)), "assignees": set(default(i.assignees, []).map(u, u.login)),
      "milestone": default(i.milestone.number, null), "type": default(i.type.name, "").lower()})
  as_pull(p): >
    merge(shared(p), {"head": p.head.ref, "head_sha": p.head.sha, "base": p.base.ref, "draft": default(p.draft, false),
      "merged": p.merged_at != null,
      "reviewers": set(default(p.requested_reviewers, []).map(u, u.login) + default(p.requested_teams, []).map(t, t.slug))})
