# yaml-language-server: $schema=../schemas/adapter.json
description: GitLab issues, merge requests and files, through @zereight/mcp-gitlab

errors:
  - when: 'tool.endsWith(".create_branch") && result.error.contains("Branch already exists")'
    class: precondition_failed
  - when: 'tool.endsWith(".get_file_contents") && result.error == "File not found: " + args.file_path'
    class: not_found

lookups:
  issue(project, iid):
    tool: get_issue
    args: { project_id: "${project}", issue_iid: "${iid}" }
    select: as_issue(result)
  newest_issues(project):
    tool: list_issues
    args: { project_id: "${project}", scope: created_by_me, per_page: 20 }
    select: result.map(i, as_issue(i))
  merge_request(project, iid):
    tool: get_merge_request
    args: { project_id: "${project}", merge_request_iid: "${iid}" }
    select: as_merge_request(result)
  merge_requests_from(project, source):
    tool: list_merge_requests
    args: { project_id: "${project}", source_branch: "${source}", per_page: 20 }
    select: result.map(m, as_merge_request(m))
  issue_notes(project, iid):
    tool: list_issue_discussions
    args: { project_id: "${project}", issue_iid: "${iid}", per_page: 100 }
    <<: &notes
      pages: { next: "default(result.pagination.x_next_page, null)", param: page }
      select: >
        flatten(result.items.map(d, d.notes.filter(n, !default(n.system, false)).map(n,
          {"id": n.id, "discussion_id": d.id, "body": tidy(n.body)})))
  merge_request_notes(project, iid):
    tool: mr_discussions
    args: { project_id: "${project}", merge_request_iid: "${iid}", per_page: 100 }
    <<: *notes
  branch(project, name):
    tool: get_branch
    args: { project_id: "${project}", branch_name: "${name}" }
  file(project, ref, path):
    tool: get_file_contents
    args: { project_id: "${project}", ref: "${ref}", file_path: "${path}" }
    select: '{"path": path, "content": unix(result.content)}'

let:
  # GitLab trims titles, descriptions and notes, and drops their carriage returns. Git may turn a file's CRLF into LF.
  tidy(text): 'text == null ? null : text.replace("\r", "").trim()'
  unix(text): 'text == null ? null : text.replace("\r\n", "\n")'
  # Labels and people are sets, so that neither their order nor what a bot adds is a mismatch.
  set(names): 'names == null ? null : merge(names.map(name, {string(name): true}))'
  label_set(names): 'names == null ? null : set(names.join(",").split(",").map(l, l.trim()).filter(l, l != ""))'
  id_set(ids): 'ids == null ? null : set(ids.filter(id, string(id) != "0"))'
  draft_mark: r"(?i)^(?:\s*(?:draft:|\[draft\]|\(draft\)))*"
  plain_title(title): 'title == null ? null : title.substring(size(title.find_all(draft_mark)[0])).trim()'

  shared(r): >
    {"id": r.id, "iid": r.iid, "state": r.state, "description": tidy(default(r.description, "")),
     "labels": set(default(r.labels, [])), "assignees": set(default(r.assignees, []).map(u, u.id)),
     "milestone_id": default(r.milestone.id, "0")}
  as_issue(i): >
    merge(shared(i), {"title": tidy(i.title), "issue_type": default(i.issue_type, null), "weight": default(i.weight, 0),
      "due_date": default(i.due_date, ""), "confidential": default(i.confidential, false),
      "discussion_locked": default(i.discussion_locked, false)})
  as_merge_request(m): >
    merge(shared(m), {"title": plain_title(m.title), "draft": default(m.draft, false), "sha": default(m.sha, null),
      "source_branch": m.source_branch, "target_branch": m.target_branch,
      "reviewers": set(default(m.reviewers, []).map(u, u.id)), "squash": default(m.squash, false),
      "remove_source_branch": default(m.force_remove_source_branch, false),
      "auto_merge": default(m.merge_when_pipeline_succeeds, false)})

  # What a call asks of an issue or a merge request, in the same form.
  given(name): args[?name].orValue(null)
  asked(names): >
    without_nulls(merge(merge(names.map(name, {name: given(name)})), {
      "description": tidy(given("description")), "labels": label_set(given("labels")),
      "assignees": id_set(given("assignee_ids")), "reviewers": id_set(given("reviewer_ids")),
      "milestone_id": given("milestone_id") == "" ? "0" : given("milestone_id"),
      "state": given("state_event") == null ? null : given("state_event") == "close" ? "closed" : "opened"}))
  asked_of_issue: >
    merge(asked(["issue_type", "weight", "due_date", "confidential", "discussion_locked"]),
          without_nulls({"title": tidy(args.title)}))
  asked_of_merge_request: >
    merge(asked(["target_branch", "squash", "remove_source_branch"]), without_nulls({
      "title": plain_title(args.title),
      "draft": has(args.draft) ? args.draft : has(args.title) ? args.title.find_all(draft_mark)[0] != "" : null}))
  # The members that a call takes away, by giving a set without them.
  taken_away(old): >
    cel.bind(new, asked([]), merge(["labels", "assignees", "reviewers"].filter(field, field in new).map(field, {field:
      merge(default(old[field], {}).filter(name, !(name in new[field])).map(name, {name: null}))})))
  one_new_match(old, new, wanted): >
    new.exists_one(r, !old.exists(o, o.id == r.id) && merge(by_path(r), by_path(wanted)) == by_path(r))
  target_project: default(given("target_project_id"), args.project_id)
  target_iid: >
    default(args.merge_request_iid, "") != "" ? args.merge_request_iid
    : merge_requests_from(args.project_id, args.source_branch)[0].iid

  # GitLab takes a line such as /merge or /close out of a text and runs it.
  has_quick_action: '["description", "body"].exists(name, tidy(default(given(name), "")).matches(r"(?im)^\s*/[a-z_]+(\s|$)"))'
  # The server gives a file as text where it can, else as base64.
  content(f): 'unix(f.encoding == "base64" && f.content != null ? default(from_base64(f.content), f.content) : f.content)'
  renames(f): '!(f.previous_path in [null, "", f.file_path])'
  branch_lock: args.project_id + "@" + args.branch

tools:
  create_issue:
    - &quick_action
      when: has_quick_action
      effect: irreversible
      summary: Run the quick actions in a text, in ${args.project_id}
      lock: args.project_id
      verify: none
    - effect: write
      summary: Open the issue "${args.title}" in ${args.project_id}
      verify:
        # The list settles a lost reply. The issue itself is what must last, since it will leave the list of the newest.
        - read: default(newest_issues(args.project_id), []).filter(i, i.title == tidy(args.title))
          require: one_new_match(before, after, asked_of_issue)
        - read: issue(args.project_id, result.iid)
          expect: ${asked_of_issue}

  update_issue:
    - *quick_action
    - effect: write
      idempotent: true
      summary: Update ${args.project_id}#${args.issue_iid}
      unchecked: [full_response]
      verify:
        - read: issue(args.project_id, args.issue_iid)
          expect: ${asked_of_issue}
        - read: issue(args.project_id, args.issue_iid)
          expect: ${taken_away(before)}

  delete_issue:
    effect: irreversible
    summary: Delete ${args.project_id}#${args.issue_iid}
    verify:
      - { read: "issue(args.project_id, args.issue_iid)", gone: true }

  create_merge_request:
    - *quick_action
    - effect: write
      summary: Propose to merge ${args.source_branch} into ${args.target_branch}
      verify:
        - read: default(merge_requests_from(target_project, args.source_branch), [])
          require: one_new_match(before, after, asked_of_merge_request)
        - read: merge_request(target_project, result.iid)
          expect: ${asked_of_merge_request}

  update_merge_request:
    - *quick_action
    - effect: write
      idempotent: true
      summary: Update ${args.project_id}!${target_iid}
      verify:
        - read: merge_request(args.project_id, target_iid)
          expect: ${asked_of_merge_request}
        - read: merge_request(args.project_id, target_iid)
          expect: ${taken_away(before)}

  merge_merge_request:
    - when: args.auto_merge || args.merge_when_pipeline_succeeds
      effect: irreversible
      summary: Merge ${args.project_id}!${args.merge_request_iid} once its checks pass
      unchecked: [sha, merge_commit_message, squash_commit_message]
      verify:
        - read: merge_request(args.project_id, args.merge_request_iid)
          require: after.state == "merged" || after.auto_merge
    - effect: irreversible
      summary: Merge ${args.project_id}!${args.merge_request_iid}
      settle: 3s
      unchecked: [sha, merge_commit_message, squash_commit_message, auto_merge, merge_when_pipeline_succeeds]
      verify:
        - read: merge_request(args.project_id, args.merge_request_iid)
          expect: { state: merged }

  create_note:
    - *quick_action
    - effect: write
      summary: Comment on ${args.noteable_type} ${args.noteable_iid} of ${args.project_id}
      verify:
        - read: >
            args.noteable_type == "issue" ? issue_notes(args.project_id, args.noteable_iid)
            : merge_request_notes(args.project_id, args.noteable_iid)
          adds: { body: "${tidy(args.body)}" }

  create_issue_note:
    - *quick_action
    - effect: write
      summary: Comment on ${args.project_id}#${args.issue_iid}
      verify:
        - read: issue_notes(args.project_id, args.issue_iid)
          adds: &note '${without_nulls({"body": tidy(args.body), "discussion_id": given("discussion_id")})}'

  create_merge_request_note: &merge_request_note
    - *quick_action
    - effect: write
      summary: Comment on ${args.project_id}!${args.merge_request_iid}
      verify:
        - read: merge_request_notes(args.project_id, args.merge_request_iid)
          adds: *note
  create_merge_request_thread: *merge_request_note
  create_merge_request_discussion_note: *merge_request_note

  create_branch:
    effect: write
    summary: Create the branch ${args.branch} in ${args.project_id}
    verify:
      - read: branch(args.project_id, args.branch)
        require: after != null

  delete_branch:
    effect: irreversible
    summary: Delete the branch ${args.branch_name} of ${args.project_id}
    verify:
      - { read: "branch(args.project_id, args.branch_name)", gone: true }

  # A merge may delete the branch, so its files are required now and not expected to last.
  create_or_update_file:
    effect: write
    summary: Commit ${args.file_path} to ${args.branch}
    lock: branch_lock
    unchecked: [commit_message, commit_id, last_commit_id]
    verify:
      - read: file(args.project_id, args.branch, args.file_path)
        require: after.content == content(args)
      # The server passes previous_path to an API that ignores it. push_files can move a file.
      - when: renames(args)
        read: file(args.project_id, args.branch, args.previous_path)
        require: after == null

  push_files:
    effect: write
    summary: Commit ${size(args.files)} files to ${args.branch}
    lock: branch_lock
    unchecked: [commit_message]
    verify:
      - for_each: args.files
        read: file(args.project_id, args.branch, item.file_path)
        require: 'item.action == "delete" ? after == null : after != null && content(item) in [null, after.content]'
      - for_each: args.files.filter(f, renames(f) && !args.files.exists(g, g.file_path == f.previous_path))
        read: file(args.project_id, args.branch, item.previous_path)
        require: after == null

  # Not read back, so a person decides.
  discover_tools: &unread { effect: irreversible, verify: none } # it turns more tools on
  download_attachment: *unread # it writes a file on the host of the server
  approve_merge_request: *unread
  bulk_publish_draft_notes: *unread
  create_commit_status: *unread
  create_draft_note: *unread
  create_group: *unread
  create_issue_emoji_reaction: *unread
  create_issue_link: *unread
  create_issue_note_emoji_reaction: *unread
  create_label: *unread
  create_merge_request_emoji_reaction: *unread
  create_merge_request_note_emoji_reaction: *unread
  create_repository: *unread
  delete_draft_note: *unread
  delete_issue_emoji_reaction: *unread
  delete_issue_link: *unread
  delete_issue_note_emoji_reaction: *unread
  delete_label: *unread
  delete_merge_request_discussion_note: *unread
  delete_merge_request_emoji_reaction: *unread
  delete_merge_request_note: *unread
  delete_merge_request_note_emoji_reaction: *unread
  fork_repository: *unread
  mark_all_todos_done: *unread
  mark_todo_done: *unread
  protect_branch: *unread
  publish_draft_note: *unread
  resolve_merge_request_thread: *unread
  unapprove_merge_request: *unread
  unprotect_branch: *unread
  update_default_branch: *unread
  update_draft_note: *unread
  update_issue_description_patch: *unread
  update_issue_note: *unread
  update_label: *unread
  update_merge_request_discussion_note: *unread
  update_merge_request_note: *unread
  update_project: *unread
  upload_markdown: *unread

  get_branch: { effect: read }
  get_branch_diffs: { effect: read }
  get_ci_catalog_resource: { effect: read }
  get_commit: { effect: read }
  get_commit_diff: { effect: read }
  get_draft_note: { effect: read }
  get_file_blame: { effect: read }
  get_file_contents: { effect: read }
  get_issue: { effect: read }
  get_issue_link: { effect: read }
  get_label: { effect: read }
  get_merge_request: { effect: read }
  get_merge_request_approval_state: { effect: read }
  get_merge_request_conflicts: { effect: read }
  get_merge_request_diffs: { effect: read }
  get_merge_request_discussion: { effect: read }
  get_merge_request_file_diff: { effect: read }
  get_merge_request_note: { effect: read }
  get_merge_request_notes: { effect: read }
  get_merge_request_version: { effect: read }
  get_namespace: { effect: read }
  get_project: { effect: read }
  get_project_events: { effect: read }
  get_protected_branch: { effect: read }
  get_repository_tree: { effect: read }
  get_user: { effect: read }
  get_users: { effect: read }
  health_check: { effect: read }
  list_branches: { effect: read }
  list_ci_catalog_resources: { effect: read }
  list_commit_statuses: { effect: read }
  list_commits: { effect: read }
  list_draft_notes: { effect: read }
  list_events: { effect: read }
  list_group_iterations: { effect: read }
  list_group_members: { effect: read }
  list_group_merge_requests: { effect: read }
  list_group_projects: { effect: read }
  list_issue_discussions: { effect: read }
  list_issue_emoji_reactions: { effect: read }
  list_issue_links: { effect: read }
  list_issue_note_emoji_reactions: { effect: read }
  list_issues: { effect: read }
  list_labels: { effect: read }
  list_merge_request_changed_files: { effect: read }
  list_merge_request_diffs: { effect: read }
  list_merge_request_emoji_reactions: { effect: read }
  list_merge_request_note_emoji_reactions: { effect: read }
  list_merge_request_pipelines: { effect: read }
  list_merge_request_versions: { effect: read }
  list_merge_requests: { effect: read }
  list_namespaces: { effect: read }
  list_project_members: { effect: read }
  list_projects: { effect: read }
  list_protected_branches: { effect: read }
  list_todos: { effect: read }
  mr_discussions: { effect: read }
  my_issues: { effect: read }
  search_repositories: { effect: read }
  validate_ci_lint: { effect: read }
  validate_project_ci_lint: { effect: read }
  verify_namespace: { effect: read }
  whoami: { effect: read }
