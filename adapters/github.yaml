# yaml-language-server: $schema=../schemas/adapter.json
description: GitHub issues, pull requests and files, through github/github-mcp-server. It needs an upstream github-api.

# The server filters the text that it reads, so writes are read back from the REST API, which may lag a moment.
defaults: { settle: 5s }

let:
  owner: args.owner.lowerAscii()
  repo: args.repo.lowerAscii()
  where: owner + "/" + repo
  issue(number): github_api.issue(owner, repo, number) # readback.yaml needs an http upstream github-api, with the adapter github-api
  pull(number): github_api.pull(owner, repo, number)
  file(path): github_api.file(owner, repo, args.branch, path.find_all("^/*(.*)")[0])

  sent(name): args[?name].orValue(null)
  given(name): 'sent(name) in [null, "", [], 0] ? null : sent(name)'
  text(name): 'given(name) == null ? null : given(name).replace("\r", "").trim()'
  # GitHub ignores the case of labels and logins. They are sets, so that what a bot adds is no mismatch.
  set(name): 'given(name) == null ? null : merge(given(name).map(each, {each.lower(): true}))'
  asked: '{"title": text("title"), "body": text("body"), "state": given("state")}'
  asked_of_issue: >
    without_nulls(merge(asked, {"labels": set("labels"), "assignees": set("assignees"), "milestone": given("milestone"),
      "type": given("type") == null ? null : given("type").lower()}))
  asked_of_pull: >
    without_nulls(merge(asked, {"base": given("base"), "draft": given("draft"),
      "head": given("head") == null ? null : given("head").find_all("[^:]*$")[0]}))
  # An empty value asks to clear its field. Some releases of the server drop it instead, which is a mismatch.
  emptied(name): 'args[?name].orValue(true) in [null, "", [], 0]'
  cleared: >
    merge(sent("body") == "" ? {"body": ""} : {}, emptied("type") ? {"type": ""} : {},
      emptied("milestone") ? {"milestone": null} : {})
  taken_away(old): >
    merge(["labels", "assignees"].filter(field, sent(field) != null).map(field, {field:
      merge(default(old[field], {}).filter(name, set(field) == null || !(name in set(field))).map(name, {name: null}))}))
  # A team is asked for as org/slug. A request ends with the review, so it is required now and not expected to last.
  reviewers: 'given("reviewers") == null ? [] : given("reviewers").map(name, name.lower().find_all("[^/]*$")[0])'
  one_new_match(old, new, wanted): >
    new.exists_one(r, !old.exists(o, o.id == r.id) && merge(by_path(r), by_path(wanted)) == by_path(r))
  # The reply to a creation gives the new record's address, which ends in its number.
  created: default(result.url, "").find_all("/([0-9]+)$")

tools:
  issue_write:
    - when: args.method == "create"
      effect: write
      summary: Open the issue "${args.title}" in ${where}
      verify:
        # The list settles a lost reply. The issue itself is what must last, since it will leave the list of the newest.
        - read: default(github_api.newest_issues(owner, repo), []).filter(i, i.title == text("title"))
          require: one_new_match(before, after, asked_of_issue)
        - for_each: created
          read: issue(item)
          expect: ${asked_of_issue}
    - when: args.method == "update"
      effect: write
      idempotent: true
      summary: Update ${where}#${args.issue_number}
      verify:
        - read: issue(args.issue_number)
          expect: ${merge(asked_of_issue, cleared)}
        - read: issue(args.issue_number)
          expect: ${taken_away(before)}

  add_issue_comment:
    effect: write
    summary: Comment on ${where}#${args.issue_number}
    verify:
      - when: text("body") != null
        read: default(github_api.newest_comments(owner, repo, args.issue_number), []).filter(c, c.body == text("body"))
        require: one_new_match(before, after, {})

  create_pull_request:
    effect: write
    summary: Propose to merge ${args.head} into ${args.base} of ${where}
    verify:
      - read: default(github_api.newest_pulls(owner, repo), []).filter(p, p.title == text("title"))
        require: one_new_match(before, after, asked_of_pull)
      - when: size(reviewers) > 0
        read: default(github_api.newest_pulls(owner, repo), []).filter(p, p.title == text("title"))
        require: after.exists(p, !before.exists(o, o.id == p.id) && reviewers.all(name, name in p.reviewers))
      - for_each: created
        read: pull(item)
        expect: ${asked_of_pull}

  update_pull_request:
    effect: write
    idempotent: true
    summary: Update ${where}#${args.pullNumber}
    verify:
      - read: pull(args.pullNumber)
        expect: ${merge(asked_of_pull, cleared)}
      - when: size(reviewers) > 0
        read: pull(args.pullNumber)
        require: reviewers.all(name, name in after.reviewers)

  merge_pull_request:
    effect: irreversible
    summary: Merge ${where}#${args.pullNumber}
    unchecked: [commit_title, commit_message]
    verify:
      # The approver sees the head, so a later push makes the approval stale.
      - read: pull(args.pullNumber)
        expect: { merged: true, head_sha: "${default(before.head_sha, null)}" }

  # A merge may delete the branch, so it and its files are required now and not expected to last.
  create_branch:
    effect: write
    summary: Create the branch ${args.branch} in ${where}
    verify:
      - read: github_api.branch(owner, repo, args.branch)
        require: after != null

  create_or_update_file:
    effect: write
    summary: Commit ${args.path} to ${args.branch}
    lock: &branch where + "@" + args.branch
    unchecked: [message, sha]
    verify:
      - when: size(args.content) <= 250000 # under 1 MB in any script
        read: file(args.path)
        require: after.content == args.content

  push_files:
    effect: write
    summary: Commit ${size(args.files)} files to ${args.branch}
    lock: *branch
    unchecked: [message]
    verify:
      - when: args.files.all(f, size(f.content) <= 250000)
        for_each: args.files
        read: file(item.path)
        require: after.content == item.content

  delete_file:
    effect: write
    summary: Delete ${args.path} from ${args.branch}
    lock: *branch
    unchecked: [message]
    verify:
      - { read: file(args.path), gone: true }

  # Not read back, so a person decides.
  add_comment_to_pending_review: &unread { effect: irreversible, verify: none }
  add_reply_to_pull_request_comment: *unread
  assign_copilot_to_issue: *unread
  create_repository: *unread
  delete_branch: *unread
  delete_repository: *unread
  fork_repository: *unread
  pull_request_review_write: *unread
  request_copilot_review: *unread
  sub_issue_write: *unread
  update_issue_comment: *unread
  update_pull_request_branch: *unread

  get_commit: { effect: read }
  get_file_contents: { effect: read }
  get_label: { effect: read }
  get_latest_release: { effect: read }
  get_me: { effect: read }
  get_release_by_tag: { effect: read }
  get_tag: { effect: read }
  get_team_members: { effect: read }
  get_teams: { effect: read }
  issue_read: { effect: read }
  list_branches: { effect: read }
  list_commits: { effect: read }
  list_issue_fields: { effect: read }
  list_issue_types: { effect: read }
  list_issues: { effect: read }
  list_pull_requests: { effect: read }
  list_releases: { effect: read }
  list_repository_collaborators: { effect: read }
  list_tags: { effect: read }
  pull_request_read: { effect: read }
  search_code: { effect: read }
  search_commits: { effect: read }
  search_issues: { effect: read }
  search_pull_requests: { effect: read }
  search_repositories: { effect: read }
  search_users: { effect: read }
